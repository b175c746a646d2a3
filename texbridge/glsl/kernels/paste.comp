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
// A float for each pixel of each item's mask. No mask is larger than its item.
layout(binding = MASK_UNIT) uniform usamplerBuffer itemMasks;
uniform ivec2 maskSize;
uniform ivec2 maskItems;  // The mask of item 0, and the step to the next item's.

// An item's mask at an output pixel, through an antialiased bilinear filter.
float maskOf(Region region, int item, ivec2 at) {
    Position position = positionOf(region, at);
    vec2 ratio = vec2(maskSize) / vec2(sourceSize);
    vec2 centre = (vec2(position.base) + position.fraction) * ratio - 0.5;
    vec2 width = max(spanOf(region) * ratio, 1.0);
    ivec2 stride = ivec2(ceil(width / mostSpan));
    ivec4 bounds = ivec4(floor(region.picture.xy * ratio), ceil(region.picture.zw * ratio - 1e-3) - 1.0);
    ivec2 first = clamp(ivec2(floor(centre - width)) + 1, bounds.xy, bounds.zw);
    ivec2 last = clamp(ivec2(ceil(centre + width)) - 1, first, bounds.zw);
    int start = (maskItems.x + maskItems.y * item) * maskSize.x * maskSize.y;
    vec2 sum = vec2(0.0);
    for (int y = first.y; y <= last.y; y += stride.y) {
        for (int x = first.x; x <= last.x; x += stride.x) {
            vec2 weights = max(1.0 - abs(vec2(x, y) - centre) / width, 1e-9);
            int element = start + y * maskSize.x + x;
            float value = uintBitsToFloat(texelFetch(itemMasks, element >> 2)[element & 3]);
            sum += weights.x * weights.y * vec2(value, 1.0);
        }
    }
    return sum.x > 0.0 ? min(sum.x / sum.y, 1.0) : 0.0;
}
#endif

float pasted;  // How much of the target the last sampled pixel replaces.

Pixel sampleAll(ivec2 at) {
    ivec2 sets = bandSets + at / BAND_PIXELS * setTexels;
    Pixel sum = Pixel(0.0);
    float total = 0.0, unmasked = 0.0, earlier = 0.0, heaviest = 0.0;
    int texel = 0;
    do {
        uvec4 bits = texelFetch(regions, sets.x + texel) & texelFetch(regions, sets.y + texel);
        while (bits != uvec4(0)) {
            int word = bits.x != 0u ? 0 : bits.y != 0u ? 1 : bits.z != 0u ? 2 : 3;
            uvec4 chosen = uvec4(equal(ivec4(word), ivec4(0, 1, 2, 3)));
            uvec4 only = bits * chosen;
            int item = 128 * texel + 32 * word + findLSB(only.x | only.y | only.z | only.w);
            bits &= bits - chosen;

            selectItem(max(item - earlierRegions, 0));
            Region region = regionOf(item);
            float weight = coverageOf(region, at);
            Pixel value = sampleRegion(region, at);
            bool isEarlier = item < earlierRegions;
            earlier += isEarlier ? weight : 0.0;
            heaviest = max(heaviest, isEarlier ? weight : 0.0);
            bool loses = WHOLE_NUMBERS != 0 && earlier > 0.0 && weight < heaviest;
            weight = isEarlier || loses ? 0.0 : weight;
            unmasked += weight;
#if ITEM_MASKS
            weight *= maskOf(region, max(item - earlierRegions, 0), at);
#endif
            total += weight;
#if WHOLE_NUMBERS
            // Labels and IDs cannot be averaged, so the region with the most weight decides.
            sum = mix(sum, value, bvec4(all(bvec2(weight > 0.0, weight >= heaviest))));
            heaviest = max(heaviest, weight);
#else
            sum += mix(Pixel(0.0), value * weight, bvec4(weight > 0.0));
#endif
        }
    } while (++texel < setTexels);
    float whole = unmasked + (WHOLE_NUMBERS != 0 ? 0.0 : earlier);
    pasted = isOpaque == 0 ? min(total, 1.0) : total < whole ? total / whole : float(total > 0.0);
    if (ADDS_OVERLAPS != 0 && isOpaque == 0) return sum;
    return WHOLE_NUMBERS != 0 ? sum : sum / max(total, 1e-30);
}

#define samplePixel(region, at) sampleAll(at)
#define COVERAGE(region, at) pasted
#include "lib/main.glsl"

void main() {
    convertRun();
}
