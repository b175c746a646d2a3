// Regions whose positions are divided by a third affine function of the output pixel.

vec2 divisorStepsOf(Region region) {
    ivec4 steps = region.divisorSteps;
    return vec2(steps.xy) + (vec2(steps.zw) + region.divisorResiduals.xy) * FRACTION_UNIT;
}

// A whole part, a signed fraction and a residual, as a float.
vec2 nearZero(ivec2 whole, uvec2 fraction, vec2 residual) {
    return vec2(whole + ivec2(fraction >> 31)) + (vec2(ivec2(fraction)) + residual) * FRACTION_UNIT;
}

// Returns the divisor, and gives it exactly too, in the form of a step.
float divisorAt(Region region, ivec2 at, out ivec4 exact, out float residual) {
    ivec2 wholes = ivec2(region.divisor.x, 0);
    uvec2 fractions = uvec2(region.divisor.y, 0);
    advance(wholes, fractions, region.divisorSteps, at);
    uint carry, fraction = uaddCarry(fractions.x, fractions.y, carry);
    int whole = wholes.x + wholes.y + int(carry);
    exact = ivec2(whole + int(fraction >> 31), fraction).xxyy;
    residual = dot(region.divisorResiduals, vec3(at, 1.0));
    return nearZero(ivec2(whole), uvec2(fraction), vec2(residual)).x;
}

float divisorAt(Region region, ivec2 at) {
    ivec4 exact;
    float residual;
    return divisorAt(region, at, exact, residual);
}

// A float32 quotient finds the pixel. The remainder is then exact, and gives the fraction.
Position positionOf(Region region, ivec2 at) {
    ivec2 whole;
    uvec2 fraction;
    ivec4 exact;
    float divisorResidual, divisor = divisorAt(region, at, exact, divisorResidual);
    vec2 residual = affinePosition(region, at, whole, fraction);
    vec2 guess = floor(nearZero(whole, fraction, residual) / divisor);
    if (!(divisor > 0.0 && all(lessThan(abs(guess), vec2(FARTHEST))))) return NOWHERE;
    advance(whole, fraction, exact, -ivec2(guess));
    vec2 remainder = nearZero(whole, fraction, residual - guess * divisorResidual);
    return split(ivec2(guess), remainder / divisor);
}

// The output's two steps at one pixel, in source pixels.
mat2 stepsAt(Region region, ivec2 at) {
    Position position = positionOf(region, at);
    vec2 point = vec2(position.base) + position.fraction;
    return (stepsOf(region) - outerProduct(point, divisorStepsOf(region))) / divisorAt(region, at);
}

// How much a position moves across each edge of the picture, for an output pixel towards that edge.
vec4 edgeSpansAt(Region region, ivec2 at) {
    mat2 steps = stepsOf(region);
    vec2 divisorSteps = divisorStepsOf(region);
    vec4 across = steps[0].xyxy - region.picture * divisorSteps.x;
    vec4 down = steps[1].xyxy - region.picture * divisorSteps.y;
    return sqrt(across * across + down * down) / abs(divisorAt(region, at));
}

// An output pixel's footprint in the source, widened to at least a pixel in every direction. With
// `keepsAxes` its columns follow the output's axes, and otherwise they stay near the source's.
mat2 footprintOf(mat2 steps, bool keepsAxes, out bool shrinks) {
    mat2 squared = steps * transpose(steps);
    float mean = 0.5 * (squared[0].x + squared[1].y);
    float gap = length(vec2(0.5 * (squared[0].x - squared[1].y), squared[0].y));
    vec2 lengths = vec2(sqrt(mean + gap));  // Of the longest and the shortest axis.
    lengths.y = abs(determinant(steps)) / lengths.x;
    mat2 longest = gap > 1e-6 * mean ? (squared - mat2(mean - gap)) / (2.0 * gap) : mat2(0.5);
    shrinks = lengths.x > 1.0001;
    vec2 factors = max(lengths, 1.0) / (keepsAxes ? lengths : vec2(1.0));
    mat2 stretch = factors.x * longest + factors.y * (mat2(1.0) - longest);
    return keepsAxes ? stretch * steps : stretch;
}
