// What the paste kernels share: finding the regions over a pixel, and averaging them.

// The output is cut into bands of columns and bands of rows. Behind the regions, the table has a
// bit set for each band, with a bit for each region that reaches into it.
uniform ivec2 bandSets;  // The texels at which the columns' and the rows' sets start.
uniform int setTexels;
// So many of the table's regions are tiles that earlier calls pasted. Only their weights count.
uniform int earlierRegions;
// If not 0, each layer of the dispatch covers one region, and their corners start at this texel.
uniform int regionCorners;
uniform int isOpaque;  // Whether the regions leave nothing of the target to fade into.

#if TAPS
#include "lib/sample_direct.glsl"
#else
#include "lib/sample_warp.glsl"
#endif
#if ITEM_MASKS
#include "lib/item_masks.glsl"
#endif

// The bits of 128 regions, set for those that may reach a pixel.
uvec4 regionsOver(ivec2 at, int texel) {
    ivec2 sets = bandSets + ivec2(uvec2(at) / BAND_PIXELS) * setTexels + texel;
    return texelFetch(regions, sets.x) & texelFetch(regions, sets.y);
}

int clearLowestBit(inout uvec4 bits) {
    int word = bits.x != 0u ? 0 : bits.y != 0u ? 1 : bits.z != 0u ? 2 : 3;
    uvec4 chosen = uvec4(equal(ivec4(word), ivec4(0, 1, 2, 3))), only = bits * chosen;
    bits &= bits - chosen;
    return 32 * word + findLSB(only.x | only.y | only.z | only.w);
}

// Takes the first region out of a set, selects its item, and returns its index.
int takeRegion(inout uvec4 bits, int texel) {
    int index = 128 * texel + clearLowestBit(bits);
    selectItem(max(index - earlierRegions, 0));
    return index;
}

// What a pixel has gathered from its regions.
struct Gathered {
    Pixel sum;
    float weights, maskedWeights;
    float earlierWeights;  // Of the tiles that the target already holds.
    float heaviest, clearest;  // The largest masked weight, and the largest mask.
};

const Gathered NOTHING = Gathered(Pixel(0.0), 0.0, 0.0, 0.0, 0.0, 0.0);

void gather(inout Gathered total, int index, Pixel value, float weight, float mask) {
    bool isEarlier = index < earlierRegions;
    if (IS_MASK != 0) value.r = asMask(value.r);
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
    mask = IS_MASK != 0 ? value.r : mask;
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
    coverage = isOpaque != 0 || IS_MASK != 0 ? share : min(total.weights, 1.0);
    mask = joinedMasks(total, total.maskedWeights);
    if (WHOLE_NUMBERS != 0) return total.sum;
    if (IS_MASK != 0) return Pixel(joinedMasks(total, total.sum.r));
    return total.sum / max(total.maskedWeights, 1e-30);
}

// The body of a kernel that has defined `gatherRun`.
Quad gatherRun(ivec2 at, out vec4 coverage);

void pasteRun() {
    ivec2 at = threadId() * ivec2(RUN, 1);
    int layer = groupId().z;
    ivec2 corner = ivec2(texelFetch(regions, regionCorners + layer));
    at += regionCorners != 0 ? corner : outputBox.xy;
    if (any(bvec4(lessThan(at, outputBox.xy), greaterThanEqual(at, outputBox.zw)))) return;
    // Where regions overlap, the first one's layer does the work of all.
    uvec4 bits = regionsOver(at, 0);
    if (regionCorners != 0 && (bits == uvec4(0) || clearLowestBit(bits) != layer)) return;
    selectWork(regionCorners != 0 ? 0 : layer);
    vec4 coverage;
#if ARGMAX
    Winners winners = noWinners();
    do {
        keepWinners(winners, gatherRun(at, coverage));
    } while (nextChannelGroup());
    Quad samples = labelsOf(winners);
#else
    Quad samples = gatherRun(at, coverage);
#endif
    finishRun(at, 0, samples, coverage);
}
