// Filters of two steps, whose weights depend on where a tap lies in the picture. They are too
// costly to work out for each pixel, so only the separable kernel's weight table has them.
// Positions are along one axis, and count from the middle of the picture's first pixel.

#if FILTER == GAUSSIAN
// scikit-image's resize: a Gaussian blur that mirrors the picture's edges, then bilinear sampling.
float blurSigma(float span) {
    return max(0.5 * (span - 1.0), 0.0);
}

float tableReach(float span, int count, int axis) {
    return ceil(3.0 * blurSigma(span)) + 1.0;
}

vec4 blurWeights(vec4 offsets, float sigma) {
    vec4 weights = exp(-0.5 * offsets * offsets / max(sigma * sigma, 1e-12));
    return mix(weights, vec4(0.0), greaterThan(abs(offsets), vec4(ceil(3.0 * sigma))));
}

vec4 sampledBlur(ivec4 taps, float centre, float sigma) {
    vec4 offsets = vec4(taps) - floor(centre);
    return mix(blurWeights(offsets, sigma), blurWeights(offsets - 1.0, sigma), fract(centre));
}

vec4 tableWeights(ivec4 taps, float centre, float span, int count, int axis) {
    float sigma = blurSigma(span);
    int last = count - 1;
    centre = clamp(centre, 0.0, float(last));
    return sampledBlur(taps, centre, sigma)
        + sampledBlur(-taps, centre, sigma) * vec4(greaterThan(taps, ivec4(0)))
        + sampledBlur(2 * last - taps, centre, sigma) * vec4(lessThan(taps, ivec4(last)));
}

#else
// Two antialiased bilinear resizes in a row: to `intermediateSize`, and from there to the output.
float tableReach(float span, int count, int axis) {
    float firstSpan = float(count) / float(intermediateSize[axis]);
    return max(firstSpan, 1.0) + max(span, firstSpan);
}

// The sum of a triangle's weights on the pixels from 0 to `last`, as two arithmetic series.
float triangleSum(float centre, float width, float last) {
    vec2 first = vec2(max(ceil(centre - width), 0.0), floor(centre) + 1.0);
    vec2 end = vec2(floor(centre), min(floor(centre + width), last));
    vec2 means = 1.0 - abs(0.5 * (first + end) - centre) / width;
    return dot(max(end - first + 1.0, 0.0), means);
}

vec4 tableWeights(ivec4 taps, float centre, float span, int count, int axis) {
    int between = intermediateSize[axis];
    float firstSpan = float(count) / float(between);
    float firstWidth = max(firstSpan, 1.0), secondWidth = max(span, firstSpan);
    // These are the intermediate pixels that both read one of the taps and reach the output pixel.
    float low = max(float(taps.x) - firstWidth, centre - secondWidth);
    float high = min(float(taps.w) + firstWidth, centre + secondWidth);
    int last = min(int((high + 0.5) / firstSpan), between - 1);
    vec4 weights = vec4(0.0);
    for (int n = max(int((low + 0.5) / firstSpan), 0); n <= last; n++) {
        float at = (float(n) + 0.5) * firstSpan - 0.5;
        vec4 first = max(1.0 - abs(vec4(taps) - at) / firstWidth, 0.0);
        float second = max(1.0 - abs(at - centre) / secondWidth, 0.0);
        weights += first * second / triangleSum(at, firstWidth, float(count - 1));
    }
    return weights;
}
#endif
