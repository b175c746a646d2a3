// Conversions that only move bytes: the same size, 8 bits on both sides, and no arithmetic.
// Each invocation shuffles the words of 16 pixels, and never turns them into floats.
#include "lib/invocation.glsl"
#include "lib/start.glsl"
#include "software/wide_texels.glsl"
#ifndef Texel
#define Texel uvec4
#define toTexel(words) words
#endif
#include "software/block_index.glsl"

layout(std430, binding = 0) writeonly buffer Texels {
    Texel texels[];
};

// One byte of the output, from the 16 pixels' words.
uint byteAt(uvec4 words[SOURCE_STRIDE], int index) {
    const int ZERO = 5, ONE = 6;
    int channel = ivec4(SWIZZLE)[index % SINK_CHANNELS];
    if (channel >= ZERO) return channel == ONE ? 255u : 0u;
    int picked = ivec4(0, 1, 2, 3).SOURCE_SWIZZLE[channel % 4];
    int from = index / SINK_CHANNELS * SOURCE_STRIDE + picked;
    return words[from / 16][from / 4 % 4] >> 8 * (from % 4) & 255u;
}

// These are written out, since Mesa leaves a loop of this size rolled, and then indexes slowly.
uint wordAt(uvec4 words[SOURCE_STRIDE], int index) {
    return byteAt(words, 4 * index) | byteAt(words, 4 * index + 1) << 8
        | byteAt(words, 4 * index + 2) << 16 | byteAt(words, 4 * index + 3) << 24;
}

void storeTexel(uvec4 words[SOURCE_STRIDE], uint first, int index) {
    uvec4 texel = uvec4(wordAt(words, 4 * index), wordAt(words, 4 * index + 1),
                        wordAt(words, 4 * index + 2), wordAt(words, 4 * index + 3));
    texels[first + index] = toTexel(KEPT_IN_VECTORS(texel));
}

void main() {
    ivec3 block = blockIndex();
    ivec2 at = outputBox.xy + block.xy * ivec2(16, 1);
    selectItem(block.z);
    if (block.z >= blocks.z) return;
    Run run = runAt(elementAt(at), BLOCK_ALIGNMENT, 16 * SOURCE_STRIDE);
    uvec4 words[SOURCE_STRIDE];
    for (int n = 0; n < SOURCE_STRIDE; n++) words[n] = readWords(run, n);
    uint first = uint(sinkElement(ivec3(at - sinkCorner, block.z))) >> 4;
    storeTexel(words, first, 0);
    if (SINK_CHANNELS > 1) storeTexel(words, first, 1);
    if (SINK_CHANNELS > 2) storeTexel(words, first, 2);
    if (SINK_CHANNELS > 3) storeTexel(words, first, 3);
}
