// The first stage: reading one pixel, ready to be filtered. Positions count from the picture's top
// left, whichever way it is stored. MIXES says whether pixels may be mixed.
#include "lib/threads.glsl"
#include "lib/channels.glsl"
#include "lib/wide_reads.glsl"
#include "lib/ordered_floats.glsl"

// A value that no float holds is not sampled at all. Its place is, and exact_sink.glsl reads it.
#define IS_WIDE_SOURCE (SOURCE_BYTES == 8 || (SOURCE_BYTES == 4 && SOURCE_KIND <= SIGNED))
#define PICKS (EXACT_SOURCE != 0 && MIXES == 0 && IS_WIDE_SOURCE)

#define PERSPECTIVE 1
#define ORTHOGRAPHIC 2

// How BORDER continues the source, and how PAD_MODE continues the output. The names are NumPy's.
#define CONSTANT 1
#define EDGE 2
#define REFLECT 3
#define SYMMETRIC 4

uniform ivec2 sourceSize;
uniform ivec2 sourceCorner;  // In a texture, the texel at which the picture starts.
uniform float sourceWhite;
uniform ivec2 sourceRows;  // Where the top row is stored, and the step to the next one.
uniform int layerStep;  // 0 where all output items are made from one picture.
uniform int firstItem;  // The output item that this dispatch starts with.
uniform int groupCount;  // A wide tensor is worked on in groups of four channels.
// The distances at stored depth 0 and 1. In perspective, their reciprocals.
uniform vec2 depthEnds;

int layer;
int channelGroup = 0;

#if AUTO_RANGE
layout(binding = SECOND_TABLE_UNIT) uniform usamplerBuffer extremes;  // See extremes.comp.
#endif

void selectItem(int item) {
    layer = firstLayer + layerStep * (firstItem + item);
    selectValues(firstItem + item, channelGroup);
#if BASELINE == TABLE
    baseline = Parts(recordedFloats(4), recordedFloats(5), recordedFloats(6));
    baselineShift = ivec4(recordedFloats(7));
#elif BASELINE == LOWEST && !defined(FINDS_EXTREMES)
    baseline.high = vec4(fromOrdered(~texelFetch(extremes, 0).x));
#endif
}

int storedRow(int y) {
    return sourceRows.x + sourceRows.y * y;
}

// This file defines `Pixel readPixel(ivec2 at)`.
#include SOURCE_GLSL

// Brings a position into 0..size-1.
ivec2 wrapped(ivec2 at, ivec2 size, int mode) {
    if (mode <= EDGE) return clamp(at, ivec2(0), size - 1);
    int repeated = int(mode == SYMMETRIC);
    ivec2 period = max(2 * (size - 1 + repeated), 1);
    at = max(at, -at - repeated) % period;
    return min(at, period - at - repeated);
}

// A filter must weigh colours by their alpha, or hidden ones bleed into their neighbours.
#define WEIGHS_BY_ALPHA (MIXES != 0 && ALPHA == STRAIGHT)

Pixel prepare(Pixel stored) {
    Pixel pixel = stored.SOURCE_SWIZZLE;
#if STATED_WHITE
    pixel = (SOURCE_ONE > 1 ? roundEven(pixel * SOURCE_ONE) : pixel) / sourceWhite;
#endif
    if (SCALES_EARLY != 0) pixel = scaleAndBias(pixel);
#if DEPTH
    float blend = (1.0 - pixel.r) * depthEnds.x + pixel.r * depthEnds.y;
    pixel.r = DEPTH == PERSPECTIVE ? 1.0 / blend : blend;
#endif
#if FLATTEN
    pixel = overBackground(FLATTEN == STRAIGHT ? premultiplied(pixel) : pixel);
    if (ROUND_8BIT != 0) pixel = quantise(vec4(pixel));
#endif
#if DECODE_SRGB
    if (ALPHA == PREMULTIPLIED) pixel = unpremultiplied(pixel);
    pixel.rgb = srgbToLinear(vec3(pixel.rgb));
    if (ALPHA == PREMULTIPLIED) pixel = premultipliedAgain(pixel);
#endif
#if WEIGHS_BY_ALPHA && !TO_TENSOR
    // A model's alpha is known only once its output is scaled and its channels are in order.
    pixel = swizzle(scaledLate(pixel));
    pixel.a = clamp(pixel.a, 0.0, 1.0);
#endif
    return WEIGHS_BY_ALPHA ? premultiplied(pixel) : pixel;
}

Pixel fetchInside(ivec2 at) {
    return PICKS ? Pixel(at, layer >> 16, layer & 0xFFFF) : prepare(readPixel(at));
}

// Selects the item of a place that `fetch` gave, and returns its position.
ivec2 placeOf(Pixel place) {
    layer = int(place.z) << 16 | int(place.w);
    return ivec2(place.xy);
}

Pixel fetch(ivec2 at) {
#if BORDER
    if (QUARTER_TURN != 0) at = ivec2(at.y, sourceSize.y - 1 - at.x);
    ivec2 inside = wrapped(at, sourceSize, BORDER);
    Pixel pixel = fetchInside(inside);
    // `pad` is in the output's channels, so a pixel that is mixed with it takes those on early.
    return BORDER == CONSTANT ? mix(swizzle(pixel), pad, bvec4(inside != at)) : pixel;
#else
    return fetchInside(at);
#endif
}
