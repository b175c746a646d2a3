// A Gaussian along one axis; engine/plan/blur.py has the method. The LAST pass also shades and
// stores. Between passes, the pixels lie by item, then by row, then by channel group.
layout(local_size_x = GROUP_WIDTH, local_size_y = GROUP_HEIGHT) in;

#define FROM_SOURCE 0
#define FROM_BUFFER 1
#define LAST 2

#include "lib/start.glsl"

uniform int blurAxis;
// In the input's pixels: where output 0 lies, the step to the next, sigma, and the taps' reach.
uniform vec4 blurAlong;
uniform ivec2 blurInput;
uniform int blurGroups;

layout(binding = LINE_UNIT) uniform usamplerBuffer earlierPass;

int texelOf(ivec2 size, int item, ivec2 at, int group) {
    return ((item * size.y + at.y) * size.x + at.x) * blurGroups + group;
}

vec4 blurred(int item, ivec2 at, int group) {
    bool isDown = PASS == LAST || blurAxis == 1;
    float centre = blurAlong.x + blurAlong.y * float(isDown ? at.y : at.x);
    int tap = int(ceil(centre - blurAlong.w)), last = int(floor(centre + blurAlong.w));
    // The picture is mirrored about its edge pixels. Turning back saves a division for each tap.
    int end = (isDown ? blurInput.y : blurInput.x) - 1;
    int position = wrapped(ivec2(tap), ivec2(end + 1), REFLECT).x;
    int step = wrapped(ivec2(tap + 1), ivec2(end + 1), REFLECT).x - position;
    float falloff = -0.7213475 / (blurAlong.z * blurAlong.z), total = 0.0;
    vec4 sum = vec4(0.0);
    do {
        ivec2 from = isDown ? ivec2(at.x, position) : ivec2(position, at.y);
#if PASS == FROM_SOURCE
        vec4 value = fetch(from);
#else
        vec4 value = uintBitsToFloat(texelFetch(earlierPass, texelOf(blurInput, item, from, group)));
#endif
        float offset = float(tap) - centre, weight = exp2(falloff * offset * offset);
        sum += weight * value;
        total += weight;
        position += step;
        step = position == 0 || position == end ? -step : step;
    } while (++tap <= last);
    return sum / total;
}

#if PASS == LAST
layout(binding = WEIGHT_UNIT) uniform usamplerBuffer unblurred;
uniform ivec2 blurOutput;

// Where there is no picture, the samples are 0. So their share of the blur is divided out.
Quad blurredRun(int item, ivec2 at, vec4 shares) {
    Quad pixels = Quad(0.0);
    for (int i = 0; i < RUN; i++) {
        pixels[i] = blurred(item, min(at + ivec2(i, 0), outputBox.zw - 1), channelGroup) / shares[i];
    }
    return pixels;
}

void main() {
    ivec2 at = outputBox.xy + threadId() * ivec2(RUN, 1);
    int place = selectWork(groupId().z), item = firstItem + place;
    if (any(greaterThanEqual(at, outputBox.zw))) return;
    vec4 shares = vec4(1.0), coverage = vec4(1.0);
    for (int i = 0; i < RUN * HAS_COVERAGE; i++) {
        ivec2 pixel = min(at + ivec2(i, 0), outputBox.zw - 1);
        vec4 own = uintBitsToFloat(texelFetch(unblurred, texelOf(blurOutput, item, pixel, groupCount)));
        shares[i] = blurred(item, pixel, groupCount).x;
        coverage[i] = own.y;
        pastedMasks[i] = own.z;
    }
#if ARGMAX
    Winners winners = noWinners();
    do {
        keepWinners(winners, blurredRun(item, at, shares));
    } while (nextChannelGroup());
    finishRun(at, place, labelsOf(winners), coverage);
#else
    finishRun(at, place, blurredRun(item, at, shares), coverage);
#endif
}
#else
uniform ivec2 blurOutput;
uniform ivec3 blurRows;  // This dispatch's first row of all items', the end, and its first texel.

layout(std430, binding = 1) writeonly buffer Blurred {
    vec4 written[];
};

void main() {
    int row = blurRows.x + threadId().y, item = row / blurOutput.y;
    ivec2 at = ivec2(threadId().x, row - item * blurOutput.y);
    channelGroup = groupId().z;
    if (at.x >= blurOutput.x || row >= blurRows.y) return;
    if (PASS == FROM_SOURCE) selectItem(item);
    int texel = texelOf(blurOutput, item, at, channelGroup);
    written[texel - blurRows.z] = blurred(item, at, channelGroup);
}
#endif
