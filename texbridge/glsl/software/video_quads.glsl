// Four neighbours of a video frame, from one run of memory for each plane.
vec4 readComponent(int component, ivec2 at) {
    bool isShared = subsampling(component).x != 0;
    int step = STEPS[component], groups = !isShared ? 4 : ALIGNED_QUADS != 0 ? 2 : 3;
    // Where quads and rows both start at round numbers, a run lies within one texel more often.
    int quadBytes = groups * step * SOURCE_BYTES;
    int alignment = ALIGNED_QUADS != 0 ? min(quadBytes & -quadBytes, ROW_ALIGNMENT) : SOURCE_BYTES;
    Run run = runAt(groupAt(component, at), alignment, groups * step);
    vec4 samples;
    for (int i = 0; i < 4; i++) {
        int element = OFFSETS[component] + min(i, groups - 1) * step;
        samples[i] = float(readFour(run, element / 4)[element % 4]);
    }
    bool isOdd = ALIGNED_QUADS == 0 && (at.x & 1) != 0;
    return !isShared ? samples : isOdd ? samples.xyyz : samples.xxyy;
}

#define HAS_READ_QUAD
Quad readQuad(ivec2 at) {
    const vec4 NONE = vec4(0.0);
    mat4 samples = transpose(mat4(readComponent(0, at),
                                  FRAME_COMPONENTS > 1 ? readComponent(1, at) : NONE,
                                  FRAME_COMPONENTS > 2 ? readComponent(2, at) : NONE,
                                  FRAME_COMPONENTS > 3 ? readComponent(3, at) : NONE));
    return Quad(toPixel(samples[0]), toPixel(samples[1]), toPixel(samples[2]), toPixel(samples[3]));
}
