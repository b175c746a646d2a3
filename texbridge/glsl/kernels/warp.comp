// Rotated regions, and others with few taps: each thread filters its own pixel.
layout(local_size_x = GROUP_WIDTH, local_size_y = GROUP_HEIGHT) in;

#include "lib/start.glsl"
#include "lib/sample_warp.glsl"

#if SLICED
// A strong shrink has more taps than one thread may take: a GPU's watchdog would end it, and
// llvmpipe cuts its loops short. So a first dispatch gives each thread every sliceCount-th row of
// a pixel's taps, and a second one adds up the slices.
uniform int summing;
uniform int sliceCount;

layout(std430, binding = 1) buffer Slices {
    Sum slices[];
};

int firstSlice(int item, ivec2 at) {
    ivec2 size = outputBox.zw - outputBox.xy;
    at -= outputBox.xy;
    return (((item * groupCount + channelGroup) * size.y + at.y) * size.x + at.x) * sliceCount;
}

void sumSlice() {
    int column = threadId().x / sliceCount;
    int slice = threadId().x - column * sliceCount;
    ivec2 at = outputBox.xy + ivec2(column, threadId().y);
    int item = groupId().z / groupCount;
    channelGroup = groupId().z - item * groupCount;
    selectItem(item);
    Region region = regionOf(firstItem + item);
    if (any(greaterThanEqual(at, outputBox.zw))) return;
    ivec2 pixel = unpadded(region, at);
    bool isSeen = coverageOf(region, pixel) > 0.0;
    slices[firstSlice(item, at) + slice] = sumTaps(region, pixel, isSeen, slice, sliceCount);
}

// The slices are stored under the output pixel itself, even if it is a copy in the padding.
#define SAMPLES_IN_PLACE
Pixel samplePixel(Region region, ivec2 at) {
    int first = firstSlice(groupId().z / (SINK_WIDE != 0 ? groupCount : 1), at);
    Sum sum = Sum(vec4(0.0), 0.0);
    for (int slice = first; slice < first + sliceCount; slice++) {
        sum = Sum(sum.value + slices[slice].value, sum.weight + slices[slice].weight);
    }
    return meanOf(sum);
}
#else
Pixel samplePixel(Region region, ivec2 at) {
    return meanOf(sumTaps(region, at, coverageOf(region, at) > 0.0, 0, 1));
}
#endif

#include "lib/main.glsl"

void main() {
#if SLICED
    if (summing != 0) {
        sumSlice();
        return;
    }
#endif
    convertRun();
}
