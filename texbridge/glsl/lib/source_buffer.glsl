// A tensor or an array, with its channels interleaved or in planes.
#include "lib/buffer_reads.glsl"

uniform uint sourceFirst;
uniform uint sourceLayerStride;
uniform uint sourceRowStride;
uniform uint sourcePixelStride;
uniform uint sourcePlaneStride;

uint elementAt(ivec2 at) {
    return sourceFirst + layer * sourceLayerStride + storedRow(at.y) * sourceRowStride
        + at.x * sourcePixelStride + channelGroup * 4 * sourcePlaneStride;
}

#if SOURCE_PLANAR
// The first `count` pixels from `at` on.
Quad readPlanes(ivec2 at, int alignment, int count) {
    Quad planes = Quad(0.0);
    for (int channel = 0; channel < SOURCE_CHANNELS; channel++) {
        Run run = runAt(elementAt(at) + channel * sourcePlaneStride, alignment, count);
        planes[channel] = readFour(run, 0);
    }
    return transpose(planes);
}

Pixel readPixel(ivec2 at) {
    return readPlanes(at, SOURCE_BYTES, 1)[0];
}
#else
Pixel readPixel(ivec2 at) {
    return readFour(runAt(elementAt(at), PIXEL_ALIGNMENT, SOURCE_CHANNELS), 0);
}
#endif

#if SOFTWARE
#include "software/buffer_quads.glsl"
#endif
