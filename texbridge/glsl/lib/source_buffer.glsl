// A tensor or an array, with its channels interleaved or in planes.
#include "lib/buffer_reads.glsl"

uniform uint sourceFirst;
uniform uint sourceLayerStride;
uniform uint sourceRowStride;
uniform uint sourcePixelStride;
uniform uint sourcePlaneStride;

// From the first channel that is read to each of four. Further groups go on at the same pace.
const ivec4 BANDS = ivec4(BAND_OFFSETS);

uint elementAt(ivec2 at) {
    return sourceFirst + layer * sourceLayerStride + storedRow(at.y) * sourceRowStride
        + at.x * sourcePixelStride + channelGroup * 4 * BANDS.y * sourcePlaneStride;
}

#if SCATTERED
// The first `count` pixels from `at` on.
Quad readPlanes(ivec2 at, int alignment, int count) {
    Quad planes = Quad(0.0);
    for (int channel = 0; channel < SOURCE_CHANNELS; channel++) {
        Run run = runAt(elementAt(at) + BANDS[channel] * sourcePlaneStride, alignment, count);
        planes[channel] = readFour(run, 0, ivec4(channel));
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

#if PICKS
Wide readWide(ivec2 at) {
    Run whole = runAt(elementAt(at), PIXEL_ALIGNMENT, SOURCE_CHANNELS);
    Wide pixel = wideOf(readElements(whole, 0), SOURCE_KIND, SOURCE_BYTES);
    for (int channel = 0; channel < SOURCE_CHANNELS * SCATTERED; channel++) {
        Run run = runAt(elementAt(at) + BANDS[channel] * sourcePlaneStride, SOURCE_BYTES, 1);
        Wide first = wideOf(readElements(run, 0), SOURCE_KIND, SOURCE_BYTES);
        pixel.low[channel] = first.low.x;
        pixel.high[channel] = first.high.x;
    }
    return pixel;
}
#elif SOFTWARE
#include "software/buffer_quads.glsl"
#endif
