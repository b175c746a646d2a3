// The blocks of all pictures form one flat list, so that no SIMD lane idles on a small picture.

// The blocks in a strip, the strips in a picture, and the pictures times their channel groups.
uniform ivec3 blocks;
// The reciprocals of the first two, since llvmpipe divides integers lane by lane.
uniform dvec2 perBlocks;

// This invocation's column, strip and picture. The last invocations lie past the last picture.
ivec3 blockIndex() {
    int index = int(invocation()), strip = int((double(index) + 0.5lf) * perBlocks.x);
    int picture = int((double(strip) + 0.5lf) * perBlocks.y);
    return ivec3(index - strip * blocks.x, strip - picture * blocks.y, picture);
}
