// A source buffer, read as 16-byte texels, and a target that is bound one piece at a time, since
// it may be larger than a storage block.
#include "lib/invocation.glsl"
#include "lib/texel_slots.glsl"

layout(binding = 0) uniform usamplerBuffer source;
layout(std430, binding = 0) buffer Target { uvec4 target[]; };

uniform uint firstTexel;  // Where the piece starts within the whole target.
uniform uint leadTexels;  // Where it starts within the binding, which had to be aligned.
uniform uint pieceBytes;

// Bytes past the piece may belong to a longer view of the same storage, so they are kept.
void store(uint index, uvec4 texel) {
    if (index > pieceBytes >> 4) return;
    uint left = pieceBytes - index * 16u;
    if (left >= 16u) {
        target[leadTexels + index] = texel;
    } else if (left > 0u) {
        uvec4 bits = uvec4(clamp(int(left) - ivec4(0, 4, 8, 12), 0, 4)) * 8u;
        uvec4 kept = uvec4(~0u) << bits / 2u << bits / 2u;  // One shift by 32 would be undefined.
        target[leadTexels + index] = texel & ~kept | target[leadTexels + index] & kept;
    }
}
