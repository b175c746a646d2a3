// Many batch items onto one picture. Each thread averages the regions that cover its pixel.
layout(local_size_x = GROUP_WIDTH, local_size_y = GROUP_HEIGHT) in;

#include "lib/start.glsl"
#include "lib/gather.glsl"

void gatherRegion(inout Gathered total, Region region, int index, ivec2 at) {
    float weight = coverageOf(region, at), mask = 1.0;
    bool isSeen = weight > 0.0 && index >= earlierRegions;
#if TAPS
    Pixel value = samplePixel(region, at);
#else
    Pixel value = meanOf(sumTaps(region, at, isSeen, 0, 1));
#endif
#if ITEM_MASKS
    mask = maskOf(sumMask(region, max(index - earlierRegions, 0), at, isSeen, 0, 1));
#endif
    gather(total, index, value, weight, mask);
}

#if SOFTWARE && RUN == 4
#include "software/gather_quad.glsl"
#else
Quad gatherRun(ivec2 at, out vec4 coverage) {
    Quad pixels = Quad(0.0);
    coverage = vec4(0.0);
    for (int i = 0; i < RUN; i++) {
        Gathered total = NOTHING;
        for (int texel = 0; texel < setTexels; texel++) {
            uvec4 bits = regionsOver(at, texel);
            while (bits != uvec4(0)) {
                int index = takeRegion(bits, texel);
                gatherRegion(total, regionOf(index), index, at + ivec2(i, 0));
            }
        }
        pixels[i] = finish(total, coverage[i], pastedMasks[i]);
    }
    return pixels;
}
#endif

void main() {
    pasteRun();
}
