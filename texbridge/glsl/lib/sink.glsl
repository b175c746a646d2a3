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

int sinkElement(ivec3 at) {
    int first = sinkFirst + at.z * sinkItemStride + at.y * sinkRowStride + at.x * sinkPixelStride;
    return SINK_WIDE != 0 ? first + channelGroup * 4 * sinkPlaneStride : first;
}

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
    storeRun(place, samples, outputBox.z - at.x);
}
#endif
