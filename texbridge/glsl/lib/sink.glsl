// The last stage: storing a run of RUN neighbours in a row. RUN is 1, or 4 to fill whole words.
#include "lib/shade.glsl"
#include "lib/compose.glsl"

// The output pixels of this dispatch: left, top, right and bottom.
uniform ivec4 outputBox;
// The output pixel that lies first in the part of the sink that is bound.
uniform ivec2 sinkCorner;

// For a sink in a buffer. All count elements.
uniform int sinkFirst;
uniform int sinkItemStride;
uniform int sinkRowStride;
uniform int sinkPixelStride;
uniform int sinkPlaneStride;
uniform int sinkChannelCount;  // That are written, in all groups together.

#ifdef SINK_COPIES
// A picture in blocks; see Order in engine/store.py. The row and pixel strides lead from block to
// block, and the item stride from copy to copy. `digits` are a radix and a stride, twice.
int elementAlong(uint at, uvec4 digits, int blockStride) {
    uint outer = at / digits.x, block = outer / digits.z;
    uint inside = (at - outer * digits.x) * digits.y + (outer - block * digits.z) * digits.w;
    return int(inside) + int(block) * blockStride;
}

int sinkElement(ivec3 at) {
    return sinkFirst + at.z * sinkItemStride + elementAlong(at.y, uvec4(Y_DIGITS), sinkRowStride)
        + elementAlong(at.x, uvec4(X_DIGITS), sinkPixelStride);
}
#else
#define SINK_COPIES 1

int sinkElement(ivec3 at) {
    int first = sinkFirst + at.z * sinkItemStride + at.y * sinkRowStride + at.x * sinkPixelStride;
    return SINK_WIDE != 0 ? first + channelGroup * 4 * sinkPlaneStride : first;
}
#endif

// The last group of a wide tensor may have fewer than four channels.
bool isStored(int channel) {
    return SINK_WIDE == 0 || channelGroup * 4 + channel < sinkChannelCount;
}

// This file defines `storeRun` and, if the target can be blended over, `loadRun`.
#include SINK_GLSL

#ifdef SAMPLES_ONLY
#include "lib/sink_samples.glsl"
#elif EXACT_SINK
#include "lib/exact_sink.glsl"
#else
void finishRun(ivec2 at, int item, Quad samples, vec4 coverage) {
    ivec3 place = ivec3(at - sinkCorner, item);
    Quad under = Quad(0.0);
#if COMPOSE != REPLACE
    under = loadRun(place);
#endif
    vec4 masked = masksOfRun(at);
    for (int i = 0; i < RUN; i++) {
        Pixel pixel = shade(samples[i], coverage[i]);
        samples[i] = compose(pixel, coverage[i], masked[i], under[i], at + ivec2(i, 0));
    }
    for (int copy = 0; copy < SINK_COPIES; copy++) {
        storeRun(place + ivec3(0, 0, copy), samples, outputBox.z - at.x);
    }
}
#endif
