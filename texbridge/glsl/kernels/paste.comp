// Many batch items onto one picture. Each thread averages the regions that cover its pixel.
layout(local_size_x = GROUP_WIDTH, local_size_y = GROUP_HEIGHT) in;

#include "lib/start.glsl"

// The output is cut into bands of columns and bands of rows. Behind the regions, the table has a
// bit set for each band, with a bit for each region that reaches into it.
uniform ivec2 bandSets;  // The texels at which the columns' and the rows' sets start.
uniform int setTexels;
// So many of the table's regions are tiles that earlier calls pasted. Only their weights count.
uniform int earlierRegions;
uniform int isOpaque;  // Whether the regions leave nothing of the target to fade into.
uniform float mostSpan;  // A stronger shrink skips taps, to stay within a thread's budget.

#if TAPS
#include "lib/sample_direct.glsl"
Pixel sampleRegion(Region region, ivec2 at) {
    return samplePixel(region, at);
}
#else
#include "lib/sample_warp.glsl"
Pixel sampleRegion(Region region, ivec2 at) {
    ivec2 stride = ivec2(ceil(spanOf(region) / mostSpan));
    return meanOf(sumTaps(region, at, (stride - 1) / 2, stride));
}
#endif

#if ITEM_MASKS
#include "lib/item_masks.glsl"
#endif

// What a pixel has gathered from its regions.
struct Gathered {
    Pixel sum;
    float weights, maskedWeights;
    float earlierWeights;  // Of the tiles that the target already holds.
    float heaviest, clearest;  // The largest masked weight, and the largest mask.
};

void gather(inout Gathered total, Region region, int index, ivec2 at) {
    float weight = coverageOf(region, at), mask = 1.0;
    Pixel value = sampleRegion(region, at);
#if ITEM_MASKS
    mask = maskOf(region, max(index - earlierRegions, 0), at);
#endif
    bool isEarlier = index < earlierRegions;
#if WHOLE_NUMBERS
    // Labels and IDs cannot be averaged, so the region with the most weight decides.
    bool wins = weight * mask > 0.0 && weight * mask >= total.heaviest;
    total.heaviest = max(total.heaviest, weight * mask);
    weight = isEarlier || (earlierRegions > 0 && !wins) ? 0.0 : weight;
    total.sum = mix(total.sum, value, bvec4(wins));
#else
    total.earlierWeights += isEarlier ? weight : 0.0;
    weight = isEarlier ? 0.0 : weight;
    total.sum += mix(Pixel(0.0), value * (weight * mask), bvec4(weight * mask > 0.0));
#endif
    total.weights += weight;
    total.maskedWeights += weight * mask;
    mask = IS_MASK != 0 ? float(value.r) : mask;
    total.clearest = max(total.clearest, weight > 0.0 ? mask : 0.0);
}

// Masks add up where they overlap, but never let through more than the clearest of them.
float joinedMasks(Gathered total, float weightedSum) {
    return min(weightedSum / clamp(total.weights, 1e-30, 1.0), total.clearest);
}

// Returns the pixel, and says how much of it the regions cover and their masks let through.
Pixel finish(Gathered total, out float coverage, out float mask) {
    float share = total.weights / (total.weights + total.earlierWeights);
    share = total.earlierWeights > 0.0 ? share : float(total.weights > 0.0);
    coverage = isOpaque != 0 ? share : min(total.weights, 1.0);
    mask = joinedMasks(total, total.maskedWeights);
    if (WHOLE_NUMBERS != 0) return total.sum;
    if (IS_MASK != 0) return Pixel(joinedMasks(total, float(total.sum.r)));
    return total.sum / max(total.maskedWeights, 1e-30);
}

// The pixels of a run lie in one band, so they share the search for their regions.
Quad sampleRun(ivec2 at, out vec4 coverage) {
    Gathered a = Gathered(Pixel(0.0), 0.0, 0.0, 0.0, 0.0, 0.0), b = a, c = a, d = a;
    ivec2 sets = bandSets + at / BAND_PIXELS * setTexels;
    int texel = 0;
    do {
        uvec4 bits = texelFetch(regions, sets.x + texel) & texelFetch(regions, sets.y + texel);
        if (bits != uvec4(0)) do {
            int word = bits.x != 0u ? 0 : bits.y != 0u ? 1 : bits.z != 0u ? 2 : 3;
            uvec4 chosen = uvec4(equal(ivec4(word), ivec4(0, 1, 2, 3))), only = bits * chosen;
            int index = 128 * texel + 32 * word + findLSB(only.x | only.y | only.z | only.w);
            bits &= bits - chosen;
            selectItem(max(index - earlierRegions, 0));
            Region region = regionOf(index);
            gather(a, region, index, at);
#if RUN > 1
            gather(b, region, index, at + ivec2(1, 0));
            gather(c, region, index, at + ivec2(2, 0));
            gather(d, region, index, at + ivec2(3, 0));
#endif
        } while (bits != uvec4(0));
    } while (++texel < setTexels);
    return Quad(finish(a, coverage.x, pastedMasks.x), finish(b, coverage.y, pastedMasks.y),
                finish(c, coverage.z, pastedMasks.z), finish(d, coverage.w, pastedMasks.w));
}

void main() {
    ivec2 at = outputBox.xy + ivec2(gl_GlobalInvocationID.xy) * ivec2(RUN, 1);
    if (any(greaterThanEqual(at, outputBox.zw))) return;
    vec4 coverage;
#if ARGMAX
    Winners winners = noWinners();
    do {
        keepWinners(winners, sampleRun(at, coverage));
    } while (nextChannelGroup());
    finishRun(at, 0, labelsOf(winners), coverage);
#else
    Quad samples = sampleRun(at, coverage);
    finishRun(at, 0, samples, coverage);
#endif
}
