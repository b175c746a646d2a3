// Elements of 1 to 16 bytes inside 16-byte texels.

// Returns the element in a slot, in the low bits. Selecting is faster than indexing by a variable.
uvec4 element(uvec4 texel, uint slot, uint bytes) {
    if (bytes == 16u) return texel;
    uint offset = slot * bytes;
    uvec2 pair = offset < 8u ? texel.xy : texel.zw;
    if (bytes == 8u) return uvec4(pair, 0u, 0u);
    uint word = (offset & 4u) == 0u ? pair.x : pair.y;
    return uvec4(word >> (offset & 3u) * 8u & ~0u >> 32u - bytes * 8u, 0u, 0u, 0u);
}

// Returns a texel that is zero but for this element. Bits past its width are dropped.
uvec4 placed(uvec4 value, uint slot, uint bytes) {
    if (bytes == 16u) return value;
    uint offset = slot * bytes;
    if (bytes == 8u) return offset == 0u ? uvec4(value.xy, 0u, 0u) : uvec4(0u, 0u, value.xy);
    uint word = (value.x & ~0u >> 32u - bytes * 8u) << (offset & 3u) * 8u;
    return word * uvec4(equal(uvec4(offset >> 2), uvec4(0u, 1u, 2u, 3u)));
}
