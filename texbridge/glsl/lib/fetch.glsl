// The first stage: reading one pixel, ready to be filtered. Positions count from the picture's top
// left, whichever way it is stored. FILTERS says whether the kernel mixes pixels.
#include "lib/channels.glsl"

#define PERSPECTIVE 1
#define ORTHOGRAPHIC 2

// How BORDER continues the source, and how PAD_MODE continues the output. The names are NumPy's.
#define CONSTANT 1
#define EDGE 2
#define REFLECT 3
#define SYMMETRIC 4

uniform ivec2 sourceSize;
uniform ivec2 sourceRows;  // Where the top row is stored, and the step to the next one.
uniform int layerStep;  // 0 where all output items are made from one picture.
uniform int firstItem;  // The output item that this dispatch starts with.
uniform int groupCount;  // A wide tensor is worked on in groups of four channels.
// The distances at stored depth 0 and 1. In perspective, their reciprocals.
uniform vec2 depthEnds;

int layer;
int channelGroup = 0;

void selectItem(int item) {
    layer = firstLayer + layerStep * (firstItem + item);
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
#define WEIGHS_BY_ALPHA (FILTERS != 0 && ALPHA == STRAIGHT)

Pixel prepare(Pixel stored) {
    Pixel pixel = stored.SOURCE_SWIZZLE;
#if DEPTH
    Real blend = (1.0 - pixel.r) * depthEnds.x + pixel.r * depthEnds.y;
    pixel.r = DEPTH == PERSPECTIVE ? 1.0 / blend : blend;
#endif
#if FLATTEN
    pixel = overBackground(FLATTEN == STRAIGHT ? premultiplied(pixel) : pixel);
    if (ROUND_8BIT != 0) pixel = quantise(vec4(pixel));
#endif
#if DECODE_SRGB
    if (ALPHA == PREMULTIPLIED) pixel = unpremultiplied(pixel);
    pixel.rgb = srgbToLinear(vec3(pixel.rgb));
    if (ALPHA == PREMULTIPLIED) pixel = premultiplied(pixel);
#endif
#if WEIGHS_BY_ALPHA && !TO_TENSOR
    // A model's alpha is known only once its output is scaled and its channels are in order.
    pixel = swizzle(scaleAndBias(pixel));
    pixel.a = clamp(pixel.a, 0.0, 1.0);
#endif
    return WEIGHS_BY_ALPHA ? premultiplied(pixel) : pixel;
}

Pixel fetch(ivec2 at) {
#if BORDER
    if (QUARTER_TURN != 0) at = ivec2(at.y, sourceSize.y - 1 - at.x);
    ivec2 inside = wrapped(at, sourceSize, BORDER);
    Pixel pixel = prepare(readPixel(inside));
    // `pad` is in the output's channels, so a pixel that is mixed with it takes those on early.
    return BORDER == CONSTANT ? mix(swizzle(pixel), pad, bvec4(inside != at)) : pixel;
#else
    return prepare(readPixel(at));
#endif
}
