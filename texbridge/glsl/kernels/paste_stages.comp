// A paste in which one pixel has more taps than one thread may take. Each stage gathers a few
// regions, or every so-manyth row of one region's taps, and leaves its progress in a buffer. A last
// dispatch shades and stores.
layout(local_size_x = GROUP_WIDTH, local_size_y = GROUP_HEIGHT) in;

#include "lib/start.glsl"
#include "lib/gather.glsl"

uniform ivec4 stage;  // The first region, the end, the slice, and the slices. All 0 at the last.
uniform int isFirstStage;

struct Progress {
    vec4 sum, totals, taps, rest;
};

layout(std430, binding = 1) buffer Stages {
    Progress progress[];
};

int progressAt(ivec2 at) {
    ivec2 size = outputBox.zw - outputBox.xy;
    at = min(at - outputBox.xy, size - 1);
    return (channelGroup * size.y + at.y) * size.x + at.x;
}

Gathered gatheredIn(Progress own) {
    return Gathered(own.sum, own.totals.x, own.totals.y, own.totals.z, own.totals.w, own.rest.w);
}

// Of the 128 regions of a texel, the bits of those below `end`.
uvec4 bitsBelow(int end, int texel) {
    uvec4 counts = uvec4(clamp(end - 128 * texel - ivec4(0, 32, 64, 96), 0, 32));
    return ~(uvec4(~0u) << counts / 2u << (counts + 1u) / 2u);  // One shift by 32 is undefined.
}

void gatherStage() {
    ivec2 at = outputBox.xy + threadId();
    channelGroup = groupId().z;
    if (any(greaterThanEqual(at, outputBox.zw))) return;
    Progress own = Progress(vec4(0.0), vec4(0.0), vec4(0.0), vec4(0.0));
    if (isFirstStage == 0) own = progress[progressAt(at)];
    Gathered total = gatheredIn(own);
    for (int texel = stage.x / 128; 128 * texel < stage.y; texel++) {
        uvec4 inStage = bitsBelow(stage.y, texel) & ~bitsBelow(stage.x, texel);
        uvec4 bits = regionsOver(at, texel) & inStage;
        while (bits != uvec4(0)) {
            int index = takeRegion(bits, texel);
            Region region = regionOf(index);
            float weight = coverageOf(region, at), mask = 1.0;
            if (stage.z == 0) own.taps = own.rest = vec4(0.0);
#if TAPS
            Pixel value = samplePixel(region, at);
#else
            Sum slice = sumTaps(region, at, weight > 0.0, stage.z, stage.w);
            own.taps += slice.value;
            own.rest.x += slice.weight;
            Pixel value = meanOf(Sum(own.taps, own.rest.x));
#endif
#if ITEM_MASKS
            int item = max(index - earlierRegions, 0);
            own.rest.yz += sumMask(region, item, at, weight > 0.0, stage.z, stage.w);
            mask = maskOf(own.rest.yz);
#endif
            if (stage.z == stage.w - 1) gather(total, index, value, weight, mask);
        }
    }
    vec4 totals = vec4(total.weights, total.maskedWeights, total.earlierWeights, total.heaviest);
    vec4 rest = vec4(own.rest.xyz, total.clearest);
    progress[progressAt(at)] = Progress(total.sum, totals, own.taps, rest);
}

Quad gatherRun(ivec2 at, out vec4 coverage) {
    Quad pixels = Quad(0.0);
    coverage = vec4(0.0);
    for (int i = 0; i < RUN; i++) {
        Gathered total = gatheredIn(progress[progressAt(at + ivec2(i, 0))]);
        pixels[i] = finish(total, coverage[i], pastedMasks[i]);
    }
    return pixels;
}

void main() {
    if (stage.w != 0) gatherStage();
    else pasteRun();
}
