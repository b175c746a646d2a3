// Four neighbours in a row share their loads.
#if SOURCE_PLANAR
#define HAS_READ_QUAD
Quad readQuad(ivec2 at) {
    return readPlanes(at, ALIGNED_QUADS != 0 ? QUAD_ALIGNMENT : SOURCE_BYTES, 4);
}
#elif SOURCE_STRIDE <= 4
#define HAS_READ_QUAD
Quad readQuad(ivec2 at) {
    Quad quad = Quad(0.0);
    int alignment = ALIGNED_QUADS != 0 ? QUAD_ALIGNMENT : PIXEL_ALIGNMENT;
    Run run = runAt(elementAt(at), alignment, 4 * SOURCE_STRIDE);
    for (int n = 0; n < SOURCE_STRIDE; n++) {
        quad[n] = readFour(run, n, (4 * n + ivec4(0, 1, 2, 3)) % SOURCE_STRIDE);
    }
    return deinterleave(quad, SOURCE_STRIDE);
}
#endif
