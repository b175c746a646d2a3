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

// The pixels of a run lie in one band, so they share the search for their regions.
Quad gatherRun(ivec2 at, out vec4 coverage) {
    Gathered a = NOTHING, b = a, c = a, d = a;
    int texel = 0;
    do {
        uvec4 bits = regionsOver(at, texel);
        if (bits != uvec4(0)) do {
            int index = takeRegion(bits, texel);
            Region region = regionOf(index);
            gatherRegion(a, region, index, at);
#if RUN > 1
            gatherRegion(b, region, index, at + ivec2(1, 0));
            gatherRegion(c, region, index, at + ivec2(2, 0));
            gatherRegion(d, region, index, at + ivec2(3, 0));
#endif
        } while (bits != uvec4(0));
    } while (++texel < setTexels);
    return Quad(finish(a, coverage.x, pastedMasks.x), finish(b, coverage.y, pastedMasks.y),
                finish(c, coverage.z, pastedMasks.z), finish(d, coverage.w, pastedMasks.w));
}

void main() {
    pasteRun();
}
