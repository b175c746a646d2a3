// Positions that a buffer gives: an x and a y for each output pixel, of REMAP_BYTES each.
layout(binding = REMAP_UNIT) uniform usamplerBuffer positions;
uniform ivec4 remapBox;  // Where the output starts in the buffer's picture, and that one's size.

Position positionOf(Region region, ivec2 at) {
    at = min(at + remapBox.xy, remapBox.zw - 1);
    int index = at.y * remapBox.z + at.x;
#if REMAP_BYTES == 8
    uvec4 words = texelFetch(positions, index);
    Parts parts = partsOfFloats(Wide(words.xzxz, words.ywyw), ivec4(0));
    vec2 position = parts.high.xy, rest = parts.middle.xy;
#else
    vec4 two = uintBitsToFloat(texelFetch(positions, index >> 1));
    vec2 position = (index & 1) == 0 ? two.xy : two.zw, rest = vec2(0.0);
#endif
    if (!all(lessThan(abs(position), vec2(FARTHEST)))) return NOWHERE;  // Also for NaN
    return split(ivec2(floor(position)), fract(position) + rest);
}
