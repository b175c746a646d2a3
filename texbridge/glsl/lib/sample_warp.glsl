// Filtering one output pixel on its own, for a region that may be rotated.

// The weighted sum of some taps, and the sum of their weights.
struct Sum {
    vec4 value;
    float weight;
};

// Adds up one of so many `slices` of the rows of taps. A pixel that is not seen takes one tap.
Sum sumTaps(Region region, ivec2 at, bool isSeen, int slice, int slices) {
    // A region that shrinks is filtered along its own axes, so that one side's shrink does not blur
    // the other. On the way back to a picture, those axes are the source's.
    const bool WIDENS = ANTIALIAS != 0 || FILTER >= AREA;
    mat2 steps = isSeen ? stepsAt(region, at) : mat2(1.0);
#if PROJECTIVE
    bool rotates;
    mat2 footprint = footprintOf(steps, TO_TENSOR != 0, rotates);
#else
    bool rotates = TO_TENSOR != 0 && max(length(steps[0]), length(steps[1])) > 1.0001;
    mat2 footprint = steps;
#endif
    rotates = rotates && ROTATED != 0 && WIDENS;
    vec2 own = vec2(length(footprint[0]), length(footprint[1]));
    mat2 axes = rotates ? mat2(footprint[0] / own.x, footprint[1] / own.y) : mat2(1.0);
    mat2 toAxes = PROJECTIVE != 0 ? inverse(axes) : transpose(axes);
    vec2 width = filterWidth(rotates ? own : spanOf(steps)), scale = filterScale(width);
    vec2 reach = mat2(abs(axes[0]), abs(axes[1])) * filterReach(width);
    Position position = positionOf(region, at);
    vec2 centre = position.fraction - 0.5;
    ivec4 taps = tapsBetween(region, position.base, centre - reach, centre + reach);
    // Only if the axes are the source's is a row of taps what an 8-bit resize would round.
    vec2 slant = vec2(axes[0].x * axes[0].y, axes[1].x * axes[1].y);
    bool rounds = ROUND_8BIT != 0 && slant == vec2(0.0);

    // The loops test at their end, because llvmpipe finishes a round that every lane has left.
    Sum sum = Sum(vec4(0.0), 0.0);
    int y = taps.y + slice;
    do {
        vec4 line = vec4(0.0);
        float lineWeight = 0.0;
        int x = taps.x;
        do {
            vec2 offset = vec2(ivec2(x, y) - position.base) - centre;
            vec2 along = toAxes * offset * scale;
            float weight = weigh(along.xxxx, width.x).x * weigh(along.yyyy, width.y).x;
            weight *= float(all(bvec2(y <= taps.w, overlapsRegion(region, at, offset))));
            line += weighted(vec4(fetch(ivec2(x, min(y, taps.w)))), weight);
            lineWeight += weight;
        } while (++x <= taps.z);
        vec4 rounded = quantise(line / lineWeight) * lineWeight;
        sum.value += mix(line, rounded, bvec4(all(bvec2(rounds, lineWeight != 0.0))));
        sum.weight += lineWeight;
        y += slices;
    } while (y <= taps.w);
    return sum;
}

Pixel meanOf(Sum sum) {
    return quantise(sum.value / sum.weight);
}
