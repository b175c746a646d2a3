// The third stage: what happens to a sampled pixel before it is stored.
#define LUT 1
#define COLORMAP 2
#define PALETTE 3

#if LOOKUP
#include "lib/lookup.glsl"
#endif

Pixel transfer(Pixel pixel) {
    if (ENCODE_SRGB != 0) pixel.rgb = linearToSrgb(vec3(pixel.rgb));
    if (DECODE_SRGB_LAST != 0) pixel.rgb = srgbToLinear(vec3(pixel.rgb));
    return pixel;
}

// Undoes the weighing by alpha. Dividing by a small alpha magnifies a filter's overshoot.
Pixel unweighted(Pixel pixel) {
    if (!WEIGHS_BY_ALPHA) return pixel;
    pixel = unpremultiplied(pixel);
    return TO_TENSOR != 0 && SOURCE_ONE != 0 && STATED_WHITE == 0 ? clamp(pixel, 0.0, 1.0) : pixel;
}

// Every change of colours goes here, and Shade.recolours says whether there is one.
// They are defined on straight colours.
Pixel recolour(Pixel given) {
    const bool DIVIDES = ALPHA == PREMULTIPLIED && RECOLOURS != 0;
    Pixel pixel = DIVIDES ? unpremultiplied(given) : given;
#if LOOKUP == LUT
    pixel.rgb = grade(vec3(pixel.rgb));
#endif
    pixel = transfer(pixel);
    if (!DIVIDES) return pixel;
    // A LUT that lifts black must not make a clear pixel glow.
    return given == Pixel(0.0) ? given : premultipliedAgain(pixel);
}

// A pixel as it is before scale and bias, on the way to a tensor. With a constant border,
// fetch() has put it in order already, and `_border` in to_tensor/spec.py has refused the rest.
Pixel inOutputChannels(Pixel pixel) {
    return BORDER == CONSTANT ? pixel : swizzle(recolour(unweighted(pixel)));
}

#if TO_TENSOR
Pixel shade(Pixel pixel, float coverage) {
    return scaleAndBias(mix(pad, inOutputChannels(pixel), bvec4(coverage > 0.0)));
}
#else
Pixel shade(Pixel pixel, float coverage) {
#if LOOKUP == PALETTE
    float value = ARGMAX != 0 ? pixel.r : scaledLate(pixel).r;
    pixel = labelColour(LOGITS != 0 && ARGMAX == 0 ? float(value > 0.0) : value);
#elif LOOKUP == COLORMAP
    pixel = gradientColour(mappedValue(pixel));
#else
    if (IS_MASK != 0 && PASTES == 0) pixel.r = asMask(pixel.r);
    pixel = WEIGHS_BY_ALPHA ? unweighted(pixel) : swizzle(scaledLate(pixel));
#endif
    return recolour(pixel);
}
#endif
