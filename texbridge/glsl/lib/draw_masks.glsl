// The instances of draw/masks.py.
#include "lib/mask_values.glsl"

uniform uint pixelStride;

#if MEASURED
// What kernels/mask_bounds.comp found.
layout(binding = MASK_UNIT) uniform usamplerBuffer bounds;
#endif

struct Mask {
    vec4 content;  // The part that is shown, in its own pixels.
    ivec4 stored;  // The first and the last column and row that may be read.
    uint first, rowStride;
    mat3 back;  // From the picture to its own pixels.
};

uint bitsAt(Mask mask, ivec2 at) {
    uint byte = (mask.first + at.y * mask.rowStride + at.x * pixelStride) * SOURCE_BYTES;
    return element(texelFetch(source, int(byte >> 4)), (byte & 15u) / SOURCE_BYTES, SOURCE_BYTES).x;
}

// A mask whose pixels are the picture's.
void paintAligned(ivec4 box, vec4 colour, Mask mask) {
    ivec2 at = ownFrom(box.xy);
    int left = at.x;
    do {
        ivec2 pixel = ivec2((mask.back * vec3(vec2(at) + 0.5, 1.0)).xy);
        uint bits = bitsAt(mask, clamp(pixel, mask.stored.xy, mask.stored.zw));
        paint(at, box, colour * float(insideness(uvec4(bits)).x > 0.0));
    } while (advance(at, left, box));
}

// Its outline is where the bilinear interpolation crosses the threshold.
float coverageAt(Mask mask, vec2 centre) {
    vec3 back = mask.back * vec3(centre, 1.0);
    vec2 point = back.xy, across = mask.back[0].xy, down = mask.back[1].xy;
#if PROJECTIVE
    float shrink = 1.0 / max(back.z, 1e-20);
    point = clamp(point * shrink, -1e7, 1e7);
    across = (across - point * mask.back[0].z) * shrink;
    down = (down - point * mask.back[1].z) * shrink;
#endif
    vec2 corner = floor(point - 0.5), share = point - 0.5 - corner;
    ivec4 taps = ivec2(corner).xyxy + ivec4(0, 0, 1, 1);
    taps = clamp(taps, mask.stored.xyxy, mask.stored.zwzw);
    vec4 four = insideness(uvec4(
        bitsAt(mask, taps.xy), bitsAt(mask, taps.zy), bitsAt(mask, taps.xw), bitsAt(mask, taps.zw)
    ));
    vec2 rows = mix(four.xz, four.yw, share.x);
    vec2 slope = vec2(mix(four.y - four.x, four.w - four.z, share.y), rows.y - rows.x);
    float perPixel = max(abs(dot(slope, across)), abs(dot(slope, down)));
    float coverage = clamp(0.5 + mix(rows.x, rows.y, share.y) / max(perPixel, 1e-20), 0.0, 1.0);
    bvec4 isInside = greaterThan(four, vec4(0.0));
    coverage = all(isInside) ? 1.0 : any(isInside) ? coverage : 0.0;

    vec2 inset = min(point - mask.content.xy, mask.content.zw - point);
    vec2 shown = clamp(0.5 + inset / max(abs(across), abs(down)), 0.0, 1.0);
    return back.z > 0.0 ? coverage * shown.x * shown.y : 0.0;
}

void paintResized(ivec4 box, vec4 colour, Mask mask) {
    ivec2 at = ownFrom(box.xy);
    int left = at.x;
    do {
        paint(at, box, colour * coverageAt(mask, vec2(at) + 0.5));
    } while (advance(at, left, box));
}

#if MEASURED
// The part of a box in which a mask has anything to show.
ivec4 narrowed(ivec4 box, Mask mask, int item) {
    ivec4 found = ivec4(texelFetch(bounds, item));
    vec4 held = vec4(MAX_SIDE - found.xy - 1, found.zw + 1);
    held = clamp(held, mask.content.xyxy, mask.content.zwzw);
    mat3 forth = inverse(mask.back);
    vec2 low = vec2(box.zw), high = vec2(box.xy);
    for (int n = 0; n < 4; n++) {
        vec3 corner = forth * vec3(n < 2 ? held.x : held.z, n % 2 == 0 ? held.y : held.w, 1.0);
        low = min(low, corner.xy / corner.z - 1.0);
        high = max(high, corner.xy / corner.z + 2.0);
    }
    vec4 near = clamp(vec4(low, high), vec4(box.xyxy), vec4(box.zwzw));
    return found.z > 0 ? ivec4(near) : box.xyxy;
}
#endif

void paintShape(int texel, ivec4 box, vec4 colour) {
    uvec4 whole = texelFetch(table, texel + 2);  // First element, row stride, item, and a flag.
    mat3 back = mat3(fieldAt(texel + 3).xyz, fieldAt(texel + 4).xyz, fieldAt(texel + 5).xyz);
    Mask mask = Mask(fieldAt(texel), ivec4(fieldAt(texel + 1)), whole.x, whole.y, back);
#if MEASURED
    box = narrowed(box, mask, int(whole.z));
    if (box.x >= box.z || box.y >= box.w) return;
#endif
    if (whole.w != 0u) paintAligned(box, colour, mask);
    else paintResized(box, colour, mask);
}
