// A Gaussian along one axis; engine/plan/blur.py has the method. A thread makes four
// neighbours along that axis, which share their taps. The LAST pass also shades and stores. Between
// passes, the pixels lie by item, then by row, then by channel group.
layout(local_size_x = GROUP_WIDTH, local_size_y = GROUP_HEIGHT) in;

#define FROM_SOURCE 0
#define FROM_BUFFER 1
#define LAST 2

#include "lib/start.glsl"

uniform int blurAxis;
// In the input's pixels: where output 0 lies, the step to the next, sigma, and the taps' reach.
uniform vec4 blurAlong;
uniform ivec2 blurInput;
uniform ivec2 blurOutput;
uniform int blurGroups;

layout(binding = LINE_UNIT) uniform usamplerBuffer earlierPass;

int texelOf(ivec2 size, int item, ivec2 at, int group) {
    return ((item * size.y + at.y) * size.x + at.x) * blurGroups + group;
}

Quad blurred(int item, ivec2 at, int group) {
    bool isDown = PASS == LAST || blurAxis == 1;
    vec4 centres = blurAlong.x + blurAlong.y * (float(isDown ? at.y : at.x) + vec4(0, 1, 2, 3));
    int tap = int(ceil(centres.x - blurAlong.w)), last = int(floor(centres.w + blurAlong.w));
    // The picture is mirrored about its edge pixels. Turning back saves a division for each tap.
    int end = (isDown ? blurInput.y : blurInput.x) - 1;
    ivec2 first = ivec2(tap, tap + 1);
    if (tap < 0 || tap >= end) first = wrapped(first, ivec2(end + 1), REFLECT);
    int position = first.x, step = first.y - first.x;
    float falloff = -0.7213475 / (blurAlong.z * blurAlong.z);  // Half of log2(e)
    Quad sums = Quad(0.0);
    vec4 totals = vec4(0.0);
    do {
        ivec2 from = isDown ? ivec2(at.x, position) : ivec2(position, at.y);
#if PASS == FROM_SOURCE
        vec4 value = fetch(from);
#else
        int texel = texelOf(blurInput, item, from, group);
        vec4 value = uintBitsToFloat(texelFetch(earlierPass, texel));
#endif
        vec4 offsets = float(tap) - centres, weights = exp2(falloff * offsets * offsets);
        weights = mix(weights, vec4(0.0), greaterThan(abs(offsets), blurAlong.wwww));
        for (int n = 0; n < 4; n++) sums[n] += weighted(value, weights[n]);
        totals += weights;
        position += step;
        step = position == 0 || position == end ? -step : step;
    } while (++tap <= last);
    for (int n = 0; n < 4; n++) sums[n] *= 1.0 / totals[n];
    return sums;
}

#if PASS == LAST
layout(binding = WEIGHT_UNIT) uniform usamplerBuffer unblurred;

// Four rows of a run.
struct Block {
    Quad rows[4];
};

// Where there is no picture, the samples are 0. So their share of the blur is divided out.
Block blurredBlock(int item, ivec2 at) {
    Block block = Block(Quad[](Quad(0.0), Quad(0.0), Quad(0.0), Quad(0.0)));
    for (int i = 0; i < RUN; i++) {
        ivec2 top = ivec2(min(at.x + i, outputBox.z - 1), at.y);
        Quad column = blurred(item, top, channelGroup);
        vec4 shares = HAS_COVERAGE != 0 ? transpose(blurred(item, top, groupCount))[0] : vec4(1.0);
        for (int row = 0; row < 4; row++) block.rows[row][i] = column[row] / shares[row];
    }
    return block;
}

#if ARGMAX
Block blurredWinners(int item, ivec2 at) {
    Winners winners[4] = Winners[](noWinners(), noWinners(), noWinners(), noWinners());
    Block block;
    do {
        block = blurredBlock(item, at);
        for (int row = 0; row < 4; row++) keepWinners(winners[row], block.rows[row]);
    } while (nextChannelGroup());
    for (int row = 0; row < 4; row++) block.rows[row] = labelsOf(winners[row]);
    return block;
}
#define blurredBlock blurredWinners
#endif

void main() {
    ivec2 at = outputBox.xy + threadId() * ivec2(RUN, 4);
    int place = selectWork(groupId().z), item = firstItem + place;
    if (any(greaterThanEqual(at, outputBox.zw))) return;
    Block block = blurredBlock(item, at);
    // The compiler cannot unroll this loop, so it compiles the shading and the stores only once.
    int end = min(at.y + 4, outputBox.w);
    do {
        vec4 coverage = vec4(1.0);
        for (int i = 0; i < RUN * HAS_COVERAGE; i++) {
            ivec2 pixel = ivec2(min(at.x + i, outputBox.z - 1), at.y);
            int texel = texelOf(blurOutput, item, pixel, groupCount);
            vec4 own = uintBitsToFloat(texelFetch(unblurred, texel));
            coverage[i] = own.y;
            pastedMasks[i] = own.z;
        }
        finishRun(at, place, block.rows[0], coverage);
        for (int row = 1; row < 4; row++) block.rows[row - 1] = block.rows[row];
    } while (++at.y < end);
}
#else
// A strip is the rows that one thread reaches. These are this dispatch's first of all items'
// strips, their end, and the texel at which the binding starts.
uniform ivec3 blurStrips;

layout(std430, binding = 1) writeonly buffer Blurred {
    vec4 written[];
};

void main() {
    ivec2 along = blurAxis == 1 ? ivec2(0, 1) : ivec2(1, 0), reach = 1 + 3 * along;
    int strip = blurStrips.x + threadId().y, perItem = (blurOutput.y + reach.y - 1) / reach.y;
    int item = strip / perItem;
    ivec2 at = ivec2(threadId().x, strip - item * perItem) * reach;
    channelGroup = groupId().z;
    if (at.x >= blurOutput.x || strip >= blurStrips.y) return;
    if (PASS == FROM_SOURCE) selectItem(item);
    Quad pixels = blurred(item, at, channelGroup);
    for (int n = 0; n < 4; n++) {
        int texel = texelOf(blurOutput, item, at + n * along, channelGroup);
        if (all(lessThan(at + n * along, blurOutput))) written[texel - blurStrips.z] = pixels[n];
    }
}
#endif
