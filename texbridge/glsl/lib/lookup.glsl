// LUTs, colormaps and palettes. Hardware filtering has 8-bit weights, so we interpolate ourselves.
#define TETRAHEDRAL 1
#define TRILINEAR 2

layout(binding = TABLE_UNIT) uniform usamplerBuffer table;
// The last entry of a shaper, a gradient or a palette. A 3D table is stored behind its shaper.
uniform int lastEntry;

vec4 entry(int index) {
    return uintBitsToFloat(texelFetch(table, index));
}

// 0..1, with NaN as 0.
vec3 saturate(vec3 value) {
    return min(mix(vec3(0.0), value, greaterThan(value, vec3(0.0))), 1.0);
}

#if PACKED_GRADIENT
#include "software/packed_gradient.glsl"
#else
vec4 between(int below, float share) {
    return mix(entry(below), entry(below + 1), share);
}
#endif

// The table's colour at a position from 0 to 1.
vec4 interpolate(float position) {
    float place = saturate(vec3(position)).x * lastEntry;
    int below = min(int(place), lastEntry - 1);
    return between(below, place - below);
}

#if LOOKUP == PALETTE
vec4 labelColour(float value) {
    float label = roundEven(value);
    bool known = all(bvec2(label >= 0.0, label <= lastEntry));
    return entry(known ? int(label) : lastEntry + 1);  // a transparent entry follows the last
}

#elif LOOKUP == COLORMAP
uniform float rangeStart;
uniform float halfRangeSpan;

vec4 gradientColour(float value) {
#if AUTO_RANGE
    uvec4 found = texelFetch(extremes, 0);
    found.xy = BASELINE == LOWEST ? found.zw : found.xy;
    vec2 halves = 0.5 * vec2(fromOrdered(~found.x), fromOrdered(found.y));
#else
    value -= rangeStart;
    vec2 halves = vec2(0.0, halfRangeSpan);
#endif
    // Both sides are halved, because the distance between two finite floats can overflow.
    vec4 colour = interpolate((0.5 * value - halves.x) / (halves.y - halves.x));
    colour = mix(colour, vec4(0.0), bvec4(isnan(value)));
    // The table is premultiplied, so that a transparent entry's colour does not tint the fade.
    return GRADIENT_ALPHA != 0 ? vec4(unpremultiplied(Pixel(colour))) : colour;
}

#elif LOOKUP == LUT
uniform vec3 shaperLow;
uniform vec3 shaperScale;
uniform vec3 cubeLow;
uniform vec3 cubeScale;
uniform ivec3 cubeSize;
uniform int cubeFirst;

#if CUBE_TEXTURE
layout(binding = SECOND_TABLE_UNIT) uniform sampler3D cube;

vec3 corner(ivec3 at) {
    return textureLod(cube, (vec3(at) + 0.5) / vec3(cubeSize), 0.0).rgb;
}
#else
vec3 corner(ivec3 at) {
    return entry(cubeFirst + (at.r * cubeSize.g + at.g) * cubeSize.b + at.b).rgb;
}
#endif

vec3 lookUpCube(vec3 colour) {
    vec3 place = saturate((colour - cubeLow) * cubeScale) * vec3(cubeSize - 1);
    ivec3 low = min(ivec3(place), cubeSize - 2);
    vec3 part = place - vec3(low);
#if CUBE == TETRAHEDRAL
    // Walk from the low corner to the high one, along the axes in order of their fractions.
    ivec3 ahead = ivec3(greaterThanEqual(part, part.gbr));
    ahead.b = int(part.b > part.r);
    ivec3 behind = 1 - ahead.brg;
    float most = max(part.r, max(part.g, part.b)), least = min(part.r, min(part.g, part.b));
    float middle = max(min(part.r, part.g), min(max(part.r, part.g), part.b));
    return (1.0 - most) * corner(low) + (most - middle) * corner(low + (ahead & behind))
        + (middle - least) * corner(low + (ahead | behind)) + least * corner(low + 1);
#else
    vec3 edges[4];
    for (int i = 0; i < 4; i++) {
        ivec3 start = low + ivec3(i / 2, i % 2, 0);
        edges[i] = mix(corner(start), corner(start + ivec3(0, 0, 1)), part.b);
    }
    return mix(mix(edges[0], edges[1], part.g), mix(edges[2], edges[3], part.g), part.r);
#endif
}

#if CHAIN
#include "lib/chain.glsl"
#include CHAIN_GLSL
#endif

vec3 grade(vec3 colour) {
#if CHAIN
    colour = applyChain(colour);
#endif
#if SHAPER
    vec3 position = (colour - shaperLow) * shaperScale;
    colour = vec3(interpolate(position.r).r, interpolate(position.g).g, interpolate(position.b).b);
#endif
    return CUBE != 0 ? lookUpCube(colour) : colour;
}
#endif
