// Combining a shaded pixel with what the target holds, on the way back to a picture.
#define REPLACE 0  // The target is not read.
#define MIX 1  // All four channels move towards the pixel's.
#define OVER 2  // The pixel's alpha counts too, as in GL's usual blending.

#if MASKED
// The mask, already resized to the target: a float for each pixel, in rows of whole texels.
layout(binding = MASK_UNIT) uniform usamplerBuffer mask;
uniform int maskRowTexels;
#endif

vec4 pastedMasks;  // The paste kernel leaves its items' masks here.

// The mask at each pixel of the run that starts at `at`.
vec4 masksOfRun(ivec2 at) {
#if MASKED
    vec4 values = uintBitsToFloat(texelFetch(mask, at.y * maskRowTexels + (at.x >> 2)));
    if (RUN == 1) values = vec4(values[at.x & 3]);
    return min(mix(vec4(0.0), values, greaterThan(values, vec4(0.0))), 1.0);
#else
    return ITEM_MASKS != 0 ? pastedMasks : vec4(1.0);
#endif
}

// An 8×8 Bayer matrix, scaled to lie strictly between -0.5 and 0.5.
float ditherOffset(ivec2 at) {
    int x = at.x ^ at.y, y = at.y;
    int rank = (x & 1) << 5 | (y & 1) << 4 | (x & 2) << 2 | (y & 2) << 1
        | (x & 4) >> 1 | (y & 4) >> 2;
    return (float(rank) - 31.5) / 64.0;
}

// Exact at both ends, where mix() would turn an infinity into NaN.
Pixel blend(Pixel under, float underShare, Pixel pixel, float share) {
    precise Pixel sum = mix(under * underShare, Pixel(0.0), bvec4(underShare == 0.0))
        + mix(pixel * share, Pixel(0.0), bvec4(share == 0.0));
    return mix(mix(sum, pixel, bvec4(all(bvec2(underShare == 0.0, share == 1.0)))), under,
               bvec4(share == 0.0));
}

// COLOUR_ALPHA says what the shaded pixel's fourth channel is.
Pixel compose(Pixel pixel, float coverage, float masked, Pixel under, ivec2 at) {
#if TO_TENSOR
    return pixel;
#else
#if SINK_ONE && (COMPOSE == OVER || BACKGROUND || BLENDS)
    // A normalised target clamps first, as in GL's own blending. NaN shows as 0.
    pixel = clamp(mix(pixel, Pixel(0.0), isnan(pixel)), SINK_KIND == SIGNED ? -1.0 : 0.0, 1.0);
#endif
#if BACKGROUND
    if (COLOUR_ALPHA == DATA) pixel.a = 1.0;
    pixel.a = clamp(pixel.a, 0.0, 1.0);
    pixel = overBackground((COLOUR_ALPHA == PREMULTIPLIED ? pixel : premultiplied(pixel)) * masked);
    masked = 1.0;
#elif SINK_STRAIGHT && COLOUR_ALPHA == PREMULTIPLIED
    pixel = unpremultiplied(pixel);
#endif

#if COMPOSE == REPLACE && CUTS_OUT
    // What is not covered becomes transparent, and a colour that is fully hidden is not kept.
    float share = coverage * masked;
    if (COLOUR_ALPHA == DATA && BLENDS != 0) pixel.a = 1.0;
    bool fadesColours = COLOUR_ALPHA == PREMULTIPLIED && SINK_STRAIGHT == 0;
    pixel *= fadesColours ? vec4(share) : vec4(1, 1, 1, share);
    pixel = mix(Pixel(0.0), pixel, bvec4(share > 0.0));
#elif COMPOSE == REPLACE && SOFT_EDGES
    pixel = blend(backdrop, 1.0 - coverage, pixel, coverage);
#elif COMPOSE == REPLACE
    pixel = mix(backdrop, pixel, bvec4(coverage > 0.0));
#elif COMPOSE == MIX
    float share = coverage * masked * opacity;
    pixel = blend(under, 1.0 - share, pixel, share);
#else
    float amount = coverage * masked * opacity;
    float alpha = amount > 0.0 && pixel.a > 0.0 ? min(pixel.a, 1.0) * amount : 0.0;
    if (COLOUR_ALPHA != PREMULTIPLIED) pixel.a = 1.0;
    pixel = blend(under, 1.0 - alpha, pixel, COLOUR_ALPHA == PREMULTIPLIED ? amount : alpha);
#endif
#if DITHER_LEVELS
    // The offset is under half a level, so a value that the target can hold stays as it is.
    const vec3 LEVELS = vec3(DITHER_LEVELS, DITHER_GREEN_LEVELS, DITHER_LEVELS);
    pixel.rgb = floor(pixel.rgb * LEVELS + (0.5 + ditherOffset(at))) / LEVELS;
#endif
    return pixel;
#endif
}
