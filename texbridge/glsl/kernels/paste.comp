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
    return meanOf(sumTaps(region, at, 0, ivec2(ceil(spanOf(region) / mostSpan))));
}
#endif

#if ITEM_MASKS
#include "lib/item_masks.glsl"
#endif

// Of the pixel that was last sampled: how much of it the regions cover, and how much of that
// their masks let through.
float covered, letThrough;

// Masks join where they overlap, but never let through more than the clearest of them.
float joined(float weightedMasks, float weights, float clearest) {
    return min(weightedMasks / clamp(weights, 1e-30, 1.0), clearest);
}

Pixel sampleAll(ivec2 at) {
    ivec2 sets = bandSets + at / BAND_PIXELS * setTexels;
    Pixel sum = Pixel(0.0);
    float weights = 0.0, maskedWeights = 0.0, earlierWeights = 0.0, heaviest = 0.0, clearest = 0.0;
    int texel = 0;
    do {
        uvec4 bits = texelFetch(regions, sets.x + texel) & texelFetch(regions, sets.y + texel);
        while (bits != uvec4(0)) {
            int word = bits.x != 0u ? 0 : bits.y != 0u ? 1 : bits.z != 0u ? 2 : 3;
            uvec4 chosen = uvec4(equal(ivec4(word), ivec4(0, 1, 2, 3))), only = bits * chosen;
            int index = 128 * texel + 32 * word + findLSB(only.x | only.y | only.z | only.w);
            bits &= bits - chosen;

            int item = max(index - earlierRegions, 0);
            selectItem(item);
            Region region = regionOf(index);
            float weight = coverageOf(region, at), mask = 1.0;
            Pixel value = sampleRegion(region, at);
#if ITEM_MASKS
            mask = maskOf(region, item, at);
#endif
            bool isEarlier = index < earlierRegions;
#if WHOLE_NUMBERS
            // Labels and IDs cannot be averaged, so the region with the most weight decides.
            bool wins = weight * mask > 0.0 && weight * mask >= heaviest;
            heaviest = max(heaviest, weight * mask);
            weight = isEarlier || (earlierRegions > 0 && !wins) ? 0.0 : weight;
            sum = mix(sum, value, bvec4(wins));
#else
            earlierWeights += isEarlier ? weight : 0.0;
            weight = isEarlier ? 0.0 : weight;
            sum += mix(Pixel(0.0), value * (weight * mask), bvec4(weight * mask > 0.0));
#endif
            weights += weight;
            maskedWeights += weight * mask;
            clearest = max(clearest, weight > 0.0 ? (IS_MASK != 0 ? float(value.r) : mask) : 0.0);
        }
    } while (++texel < setTexels);

    float share = earlierWeights > 0.0 ? weights / (weights + earlierWeights) : float(weights > 0.0);
    covered = isOpaque != 0 ? share : min(weights, 1.0);
    letThrough = joined(maskedWeights, weights, clearest);
    if (WHOLE_NUMBERS != 0) return sum;
    return IS_MASK != 0 ? Pixel(joined(float(sum.r), weights, clearest)) : sum / max(maskedWeights, 1e-30);
}

float coverageOfLast(int place) {
    pastedMasks[place] = letThrough;
    return covered;
}

#define samplePixel(region, at) sampleAll(at)
#define COVERAGE(region, at, place) coverageOfLast(place)
#include "lib/main.glsl"

void main() {
    convertRun();
}
