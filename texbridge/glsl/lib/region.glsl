// Where each output pixel lies in the source. The twin of engine/regions.py.
//
// A float is a thousandth of a pixel off at the far side of an 8K picture, and doubles are slow.
// So the host splits each number into a whole part, a 32-bit fraction and a float32 residual.
struct Region {
    ivec4 origin;  // The centre of output pixel (0, 0): the whole parts, then the fractions.
    ivec4 across, down;  // The steps to the next output pixel, in the same form.
    vec4 residuals;  // What those two steps leave out, in the fractions' unit.
    ivec4 divisorSteps;  // For perspective.glsl, in the same forms.
    ivec2 divisor;
    vec3 divisorResiduals;
    vec4 picture;  // The part of the source that may be read: left, top, right and bottom.
    vec4 shown;  // The part of the output that is not padding.
    vec4 margins;  // Huge for each edge of the picture that a feather leaves alone, or else 0.
};

// Two 64-bit numbers as whole parts and fractions. Only the fractions of steps have a sign.
ivec4 asSteps(ivec4 words) {
    return ivec4(words.yw - (words.xz >> 31), words.xz);
}

Region unpackRegion(ivec4 words[10]) {
    return Region(words[0].ywxz, asSteps(words[1]), asSteps(words[2]), intBitsToFloat(words[5]),
                  asSteps(words[3]), words[4].yx, intBitsToFloat(words[6].xyz),
                  intBitsToFloat(words[7]), intBitsToFloat(words[8]), intBitsToFloat(words[9]));
}

#if REGION_TABLE
layout(binding = REGION_UNIT) uniform usamplerBuffer regions;

Region regionOf(int item) {
    ivec4 words[10];
    for (int n = 0; n < 10; n++) words[n] = ivec4(texelFetch(regions, 10 * item + n));
    return unpackRegion(words);
}
#else
uniform ivec4 regionWords[10];

Region regionOf(int item) {
    return unpackRegion(regionWords);
}
#endif

struct Position {
    ivec2 base;
    vec2 fraction;
};

const float FARTHEST = 33554432.0;
const Position NOWHERE = Position(ivec2(-2.0 * FARTHEST), vec2(0.0));  // Outside every picture.
const float FRACTION_UNIT = 1.0 / 4294967296.0;
// A position this close below a pixel's edge is on the edge, and only rounding moved it.
const float TIE = 1.0 / 4194304.0;

// The output's two steps, in source pixels, as the columns of a matrix.
mat2 stepsOf(Region region) {
    vec4 steps = vec4(region.across.xy, region.down.xy)
        + (vec4(region.across.zw, region.down.zw) + region.residuals) * FRACTION_UNIT;
    return ROTATED != 0 ? mat2(steps) : mat2(steps.x, 0.0, 0.0, steps.w);
}

// How many source pixels one output pixel spans, along the source's axes.
vec2 spanOf(mat2 steps) {
    if (ROTATED == 0) return abs(vec2(steps[0].x, steps[1].y));
    return sqrt(steps[0] * steps[0] + steps[1] * steps[1]);
}

void advance(inout ivec2 base, inout uvec2 fraction, ivec4 step, ivec2 count) {
    ivec2 high, low;
    uvec2 carry;
    imulExtended(step.zw, count, high, low);
    fraction = uaddCarry(fraction, uvec2(low), carry);
    base += step.xy * count + high + ivec2(carry);
}

// Gives the whole parts and the fractions, and returns the residual.
vec2 affinePosition(Region region, ivec2 at, out ivec2 base, out uvec2 fraction) {
    base = region.origin.xy;
    fraction = uvec2(region.origin.zw);
#if ROTATED
    advance(base, fraction, region.across, at.xx);
    advance(base, fraction, region.down, at.yy);
    return mat2(region.residuals) * vec2(at);
#else
    advance(base, fraction, ivec4(region.across.xz, region.down.yw).xzyw, at);
    return region.residuals.xw * vec2(at);
#endif
}

Position split(ivec2 base, vec2 rest) {
    return Position(base + ivec2(floor(rest)), rest - floor(rest));
}

// Each of these defines `positionOf`: where an output pixel's centre lies in the source.
#if PROJECTIVE
#include "lib/perspective.glsl"
#else
#if REMAP_BYTES
#include "lib/remap.glsl"
#else
Position positionOf(Region region, ivec2 at) {
    ivec2 base;
    uvec2 fraction;
    vec2 residual = affinePosition(region, at, base, fraction);
    return Position(base, (vec2(fraction) + residual) * FRACTION_UNIT);
}
#endif

mat2 stepsAt(Region region, ivec2 at) {
    return stepsOf(region);
}

vec4 edgeSpansAt(Region region, ivec2 at) {
    return spanOf(stepsOf(region)).xyxy;
}
#endif

// The first and the last source pixel that may be read.
ivec4 readable(Region region) {
    return ivec4(floor(region.picture.xy), ceil(region.picture.zw) - 1.0);
}

// With edge or mirror padding, a pixel of the padding is a copy of this output pixel.
ivec2 unpadded(Region region, ivec2 at) {
    if (PAD_MODE <= CONSTANT) return at;
    ivec4 shown = ivec4(region.shown);
    return shown.xy + wrapped(at - shown.xy, max(shown.zw - shown.xy, 1), PAD_MODE);
}

// How much of the picture an output pixel shows: 0 in the padding, and less than 1 in a soft edge.
float coverageOf(Region region, ivec2 at) {
    if (PADDED == 0) return 1.0;
    vec2 centre = vec2(at) + 0.5;
    bvec4 shown = bvec4(greaterThan(centre, region.shown.xy), lessThan(centre, region.shown.zw));
    Position position = positionOf(region, at);
    // How far the position lies inside each edge of the picture.
    vec4 depth = position.base.xyxy - region.picture + position.fraction.xyxy;
    depth.zw = -depth.zw;
    bool inside = all(greaterThan(depth, vec4(-TIE, -TIE, TIE, TIE)));
    float coverage = float(inside);
#if SOFT_EDGES
    mat2 steps = stepsOf(region);
    bool slanted = vec2(steps[0].x * steps[0].y, steps[1].x * steps[1].y) != vec2(0.0);
    slanted = slanted || (PROJECTIVE != 0 && region.divisorSteps != ivec4(0));
    slanted = slanted && ROTATED != 0 && ANTIALIAS != 0 && position.base != NOWHERE.base;
    // A feather fades inwards from the edge. Without one, a slanted edge is antialiased.
    bool feathers = feather >= (slanted ? 1.0 : 1e-6);
    float slope = feathers ? 1.0 / feather : 1.0;
    vec4 start = feathers ? region.margins * slope : vec4(0.5);
    vec4 ramps = clamp(depth * (slope / edgeSpansAt(region, at)) + start, 0.0, 1.0);
    float soft = min(ramps.x, ramps.z) * min(ramps.y, ramps.w);
    coverage = feathers ? (inside ? max(soft, 1e-9) : 0.0) : slanted ? soft : coverage;
#endif
    return all(shown) ? coverage : 0.0;
}

// Whether a source pixel, `offset` from an output pixel's position, overlaps a rotated region.
bool overlapsRegion(Region region, ivec2 at, vec2 offset) {
    if (ISOLATE == 0 || ROTATED == 0) return true;
    mat2 steps = stepsOf(region);
    if (steps[0].x * steps[0].y == 0.0) return true;  // The picture's bounds are the region's own.
    vec2 squared = vec2(dot(steps[0], steps[0]), dot(steps[1], steps[1]));
    vec2 centre = vec2(at) + 0.5 + offset * steps / squared;
    vec2 reach = vec2(0.4999) * mat2(abs(steps[0]), abs(steps[1])) / squared;
    return all(bvec4(greaterThan(centre + reach, region.shown.xy),
                     lessThan(centre - reach, region.shown.zw)));
}
