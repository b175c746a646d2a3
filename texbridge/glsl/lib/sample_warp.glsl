// Filtering one output pixel on its own, for a region that may be rotated.

// The weighted sum of some taps, and the sum of their weights.
struct Sum {
    vec4 value;
    float weight;
};

// Adds up one in every `stride` taps on each axis, starting `skip` taps after the first.
Sum sumTaps(Region region, ivec2 at, ivec2 skip, ivec2 stride) {
    // A region that shrinks is filtered along its own axes, so that one side's shrink does not blur
    // the other. On the way back to a picture, those axes are the source's.
    mat2 steps = stepsOf(region);
    vec2 own = vec2(length(steps[0]), length(steps[1]));
    const bool WIDENS = ANTIALIAS != 0 || FILTER >= AREA;
    bool rotates = ROTATED != 0 && TO_TENSOR != 0 && WIDENS && max(own.x, own.y) > 1.0001;
    mat2 axes = rotates ? mat2(steps[0] / own.x, steps[1] / own.y) : mat2(1.0);
    vec2 width = filterWidth(rotates ? own : spanOf(region)), scale = filterScale(width);
    vec2 reach = mat2(abs(axes[0]), abs(axes[1])) * filterReach(width);
    Position position = positionOf(region, at);
    vec2 centre = position.fraction - 0.5;
    ivec4 taps = tapsBetween(region, position.base, centre - reach, centre + reach);
    // Only if the axes are the source's is a row of taps what an 8-bit resize would round.
    bool rounds = ROUND_8BIT != 0 && axes[0].x * axes[0].y == 0.0;

    // The loops test at their end, because llvmpipe finishes a round that every lane has left.
    Sum sum = Sum(vec4(0.0), 0.0);
    int y = taps.y + skip.y;
    do {
        vec4 line = vec4(0.0);
        float lineWeight = 0.0;
        int x = min(taps.x + skip.x, taps.z);
        do {
            vec2 offset = vec2(ivec2(x, y) - position.base) - centre, along = offset * axes * scale;
            float weight = weigh(along.xxxx, width.x).x * weigh(along.yyyy, width.y).x;
            weight *= float(all(bvec2(y <= taps.w, overlapsRegion(region, at, offset))));
            line += weighted(vec4(fetch(ivec2(x, min(y, taps.w)))), weight);
            lineWeight += weight;
            x += stride.x;
        } while (x <= taps.z);
        vec4 rounded = quantise(line / lineWeight) * lineWeight;
        sum.value += mix(line, rounded, bvec4(all(bvec2(rounds, lineWeight != 0.0))));
        sum.weight += lineWeight;
        y += stride.y;
    } while (y <= taps.w);
    return sum;
}

Pixel meanOf(Sum sum) {
    return quantise(sum.value / sum.weight);
}
