// The resampling filters. Weights need not add up to one, since every kernel divides by their sum.
#define BILINEAR 0
#define BICUBIC 1
#define LANCZOS 2
#define AREA 3
#define TWO_TAP_AREA 4  // OpenCV's area filter, when one side grows and the other shrinks.
#define GAUSSIAN 5  // This one and the next are in table_filters.glsl.
#define BILINEAR_TWICE 6

// sin(pi x) / (pi x) for x >= 0, by series: GLSL's sin may be wrong in the fourth digit.
vec4 sinc(vec4 x) {
    vec4 whole = roundEven(x), part = x - whole, u = 9.8696044 * part * part;
    vec4 series = 1.0 + u * (-1.0 / 6.0 + u * (1.0 / 120.0 + u * (-1.0 / 5040.0
        + u * (1.0 / 362880.0 - u / 39916800.0))));
    vec4 signs = 1.0 - 4.0 * fract(whole * 0.5);
    return series * mix(signs * part / x, vec4(1.0), equal(whole, vec4(0.0)));
}

// How much of a box of `width` lies left of `edge`, both measured from the box's left side.
vec4 coverage(vec4 edge, float width) {
    vec4 covered = clamp(edge, 0.0, width);
    if (FILTER != TWO_TAP_AREA) return covered;
    return mix(covered, vec4(width), greaterThan(edge, vec4(1.00001)));
}

// The filter's width in source pixels, where one output pixel spans `span` of them.
vec2 filterWidth(vec2 span) {
    return FILTER >= AREA ? span : ANTIALIAS != 0 ? max(span, 1.0) : vec2(1.0);
}

// How far from its centre the filter has weight.
vec2 filterReach(vec2 width) {
    return FILTER >= AREA ? 0.5 * width + 0.5 : (FILTER + 1) * width;
}

// What turns source pixels into the unit of `weigh`'s offsets.
vec2 filterScale(vec2 width) {
    return FILTER >= AREA ? vec2(1.0) : 1.0 / width;
}

// The weights of taps that lie `offset` from the centre.
vec4 weigh(vec4 offset, float width) {
#if FILTER >= AREA
    vec4 middle = offset + 0.5 * width;
    return coverage(middle + 0.5, width) - coverage(middle - 0.5, width);
#else
    vec4 x = abs(offset);
#if FILTER == BILINEAR
    return max(1.0 - x, 0.0);
#elif FILTER == BICUBIC
    const float a = ANTIALIAS != 0 ? -0.5 : -0.75;  // Pillow's, or OpenCV's
    vec4 outer = max(2.0 - x, 0.0), inner = ((a + 2.0) * x - 1.0) * x - 1.0;
    return (x - 1.0) * mix(a * outer * outer, inner, lessThan(x, vec4(1.0)));
#else
    return mix(vec4(0.0), sinc(x) * sinc(x / 3.0), lessThan(x, vec4(3.0)));
#endif
#endif
}

// A tap without weight must add nothing, even if it holds NaN or infinity.
vec4 weighted(vec4 value, float weight) {
    return mix(value * weight, vec4(0.0), bvec4(SOURCE_FINITE == 0 && weight == 0.0));
}

// The first and the last tap on each axis, between two offsets from the middle of pixel `base`.
// Taps outside the picture are dropped, as in Pillow. There is always at least one.
ivec4 tapsBetween(Region region, ivec2 base, vec2 low, vec2 high) {
    ivec4 bounds = readable(region);
    ivec2 first = clamp(base + ivec2(floor(low)) + 1, bounds.xy, bounds.zw);
    return ivec4(first, clamp(base + ivec2(ceil(high)) - 1, first, bounds.zw));
}
