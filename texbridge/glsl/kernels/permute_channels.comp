// Tensor.to_layout for 2 to 4 CHANNELS of up to 4 BYTES, whose planes are whole texels.
// An invocation moves one texel of each plane, so no texel is fetched twice.
#if SOFTWARE
#include "software/wide_texels.glsl"
#endif
#ifndef Texel
#define Texel uvec4
#define toTexel(words) words
#endif

#include "lib/invocation.glsl"
#include "lib/texel_slots.glsl"

layout(binding = 0) uniform usamplerBuffer source;
layout(std430, binding = 0) writeonly buffer Target { Texel target[]; };

uniform int planeTexels;
uniform int invocations;

const uint SLOTS = 16 / BYTES;

// Returns one word of output texel n. The callers spell out their words and texels, since
// compilers do not unroll a loop over all the bytes, and the indices must become constants.
uint word(uvec4 texels[CHANNELS], uint n, uint part) {
    uvec4 result = uvec4(0u);
    for (uint slot = 0u; slot < SLOTS / 4u; slot++) {
        uint to = part * SLOTS / 4u + slot, at = n * SLOTS + to;
        uint from = TO_PLANES != 0 ? to * CHANNELS + n : at % CHANNELS * SLOTS + at / CHANNELS;
        result |= placed(element(texels[from / SLOTS], from % SLOTS, BYTES), slot, BYTES);
    }
    return result.x;
}

void put(uvec4 texels[CHANNELS], uint n, int index) {
    uvec4 words = uvec4(word(texels, n, 0u), word(texels, n, 1u),
                        word(texels, n, 2u), word(texels, n, 3u));
    target[index] = toTexel(words);
}

void main() {
    int run = min(int(invocation()), invocations - 1);  // Spare ones repeat the last one's work.
    // Each side has a first texel, and a step to the next.
    ivec2 planar = ivec2(run + run / planeTexels * planeTexels * (CHANNELS - 1), planeTexels);
    ivec2 interleaved = ivec2(run * CHANNELS, 1);
    ivec2 from = TO_PLANES != 0 ? interleaved : planar, to = TO_PLANES != 0 ? planar : interleaved;
    uvec4 texels[CHANNELS];
    for (int n = 0; n < CHANNELS; n++) texels[n] = texelFetch(source, from.x + n * from.y);
    put(texels, 0u, to.x);
    put(texels, 1u, to.x + to.y);
    // NVIDIA refuses a constant index that is out of range, even in a branch that is never taken.
#if CHANNELS > 2
    put(texels, 2u, to.x + 2 * to.y);
#endif
#if CHANNELS > 3
    put(texels, 3u, to.x + 3 * to.y);
#endif
}
