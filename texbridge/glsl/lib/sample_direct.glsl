// Sampling with a fixed number of taps a side: 0 is the same size, and 1 the nearest pixel.
Pixel samplePixel(Region region, ivec2 at) {
#if TAPS == 0
    return fetch(min(at, sourceSize - 1));
#else
    ivec4 bounds = readable(region);
    Position position = positionOf(region, at);
#if TAPS == 1 && FLOAT32_NEAREST
    // PyTorch multiplies in float32, whose error decides for a centre on the edge of two pixels.
    vec2 centre = vec2(at) + 0.5;
    mat2 steps = stepsOf(region);
    bvec2 flipped = lessThan(steps[0] + steps[1], vec2(0.0));
    centre = mix(centre - region.shown.xy, region.shown.zw - centre, flipped);
    precise vec2 along = roundedSpan * centre;
    return fetch(clamp(bounds.xy + ivec2(along), bounds.xy, bounds.zw));
#elif TAPS == 1
    return fetch(clamp(position.base + ivec2(position.fraction + TIE), bounds.xy, bounds.zw));
#else
    vec2 centre = position.fraction - 0.5, start = floor(centre) + 1.0 - TAPS / 2;
    ivec2 first = position.base + ivec2(start);
    start -= centre;
    vec4 across = weigh(start.x + vec4(0, 1, 2, 3), 1.0);
    vec4 down = weigh(start.y + vec4(0, 1, 2, 3), 1.0);
    // Pillow drops the taps outside the picture. OpenCV, with no antialias, repeats the edge.
    const bool DROPS = ANTIALIAS != 0, ISOLATES = ISOLATE != 0 && ROTATED != 0;
    vec4 sum = vec4(0.0);
    float total = 0.0;
    // Unrolled, 16 taps of a buffer take more registers than AMD's chips have. So the compiler is
    // kept from knowing the number of rows.
    int rows = TAPS == 4 && SOFTWARE == 0 ? min(groupCount, 1) * TAPS : TAPS;
    for (int y = 0; y < rows; y++) {
        vec4 line = vec4(0.0);
        float lineWeight = 0.0;
        ivec2 tap;
        for (int x = 0; x < TAPS; x++) {
            tap = clamp(first + ivec2(x, y), bounds.xy, bounds.zw);
            float weight = DROPS && tap.x != first.x + x ? 0.0 : across[x];
            weight *= float(overlapsRegion(region, at, start + vec2(x, y)));
            line += weighted(vec4(fetch(tap)), weight);
            lineWeight += weight;
        }
        const bool ROUNDS = (DROPS || TWO_PASS != 0) && ROUND_8BIT != 0;
        if (ROUNDS) line = quantise(line / lineWeight) * lineWeight;
        float weight = DROPS && tap.y != first.y + y ? 0.0 : down[y];
        sum += weighted(line, weight);
        total += lineWeight * weight;
    }
    return quantise(DROPS || ISOLATES ? sum / total : sum);
#endif
#endif
}
