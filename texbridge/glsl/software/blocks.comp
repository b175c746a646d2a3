// The direct and the separable kernel as llvmpipe likes them. It pays for every invocation, so each
// makes a block of ROWS rows of four pixels.
#include "lib/invocation.glsl"

#include "lib/start.glsl"
#include "software/fetch_quad.glsl"
#include "software/block_index.glsl"

struct Block {
    Quad rows[ROWS];
};

#if FUSED
#include "software/fused_filter.glsl"
#else
#include "lib/sample_direct.glsl"

Block sampleBlock(Region region, ivec2 at) {
    Block block;
    for (int row = 0; row < ROWS; row++) {
#if TAPS == 0
        block.rows[row] = fetchQuad(ivec2(at.x, min(at.y + row, outputBox.w - 1)));
#else
        for (int i = 0; i < 4; i++) block.rows[row][i] = samplePixel(region, at + ivec2(i, row));
#endif
    }
    return block;
}
#endif

#if ARGMAX
Block sampleWinners(Region region, ivec2 at) {
    Winners winners[ROWS];
    for (int row = 0; row < ROWS; row++) winners[row] = noWinners();
    do {
        Block logits = sampleBlock(region, at);
        for (int row = 0; row < ROWS; row++) keepWinners(winners[row], logits.rows[row]);
    } while (nextChannelGroup());
    Block labels;
    for (int row = 0; row < ROWS; row++) labels.rows[row] = labelsOf(winners[row]);
    return labels;
}
#endif

void finishRow(Region region, ivec2 at, int item, Quad samples) {
    vec4 coverage;
    for (int i = 0; i < 4; i++) coverage[i] = coverageOf(region, at + ivec2(i, 0));
    finishRun(at, item, samples, coverage);
}

void main() {
    ivec3 index = blockIndex();
    ivec2 at = outputBox.xy + index.xy * ivec2(4, ROWS);
    int item = selectWork(min(index.z, blocks.z - 1));
    Region region = regionOf(firstItem + item);
    if (index.z >= blocks.z) return;
#if ARGMAX
    Block block = sampleWinners(region, at);
#else
    Block block = sampleBlock(region, at);
#endif
#if FUSED
    // The compiler cannot unroll this loop, so it compiles the shading and the stores only once.
    // The rows move up in turn, since llvmpipe indexes an array by a variable lane by lane.
    int end = min(at.y + ROWS, outputBox.w);
    do {
        finishRow(region, at, item, block.rows[0]);
        for (int row = 1; row < ROWS; row++) block.rows[row - 1] = block.rows[row];
    } while (++at.y < end);
#else
    for (int row = 0; row < ROWS; row++) {
        ivec2 first = at + ivec2(0, row);
        if (row == 0 || first.y < outputBox.w) finishRow(region, first, item, block.rows[row]);
    }
#endif
}
