// Video frames. Two neighbours in a row share their chroma; so do two rows, except in YUYV.
#include "lib/buffer_reads.glsl"

#define NV12 0
#define I420 1
#define YUYV 2

uniform uint sourceRowStride;
uniform uvec2 chromaFirst;
uniform uvec2 chromaRowStride;
uniform mat4x3 yuvToRgb;

// The first `count` pixels from `at` on: one or four.
Quad readYuv(ivec2 at, int count) {
    bool odd = (at.x & 1) != 0;
    uint pair = uint(at.x) >> 1, row = at.y * sourceRowStride;
    uvec2 chromaRow = chromaFirst + uint(at.y >> 1) * chromaRowStride;
    vec4 y;
    vec3 u, v;
#if YUV_FORMAT == YUYV
    Run run = runAt(row + pair * 4u, 1, count == 1 ? 4 : 12);
    vec4 a = vec4(readFour(run, 0)), b = vec4(readFour(run, 1)), c = vec4(readFour(run, 2));
    y = odd ? vec4(a.z, b.xz, c.x) : vec4(a.xz, b.xz);
    u = vec3(a.y, b.y, c.y);
    v = vec3(a.w, b.w, c.w);
#else
    y = vec4(readFour(runAt(row + at.x, 1, count), 0));
#if YUV_FORMAT == NV12
    Run run = runAt(chromaRow.x + pair * 2u, 1, count == 1 ? 2 : 6);
    vec4 a = vec4(readFour(run, 0)), b = vec4(readFour(run, 1));
    u = vec3(a.xz, b.x);
    v = vec3(a.yw, b.y);
#else
    u = vec3(readFour(runAt(chromaRow.x + pair, 1, min(count, 3)), 0));
    v = vec3(readFour(runAt(chromaRow.y + pair, 1, min(count, 3)), 0));
#endif
#endif
    vec4 us = odd ? u.xyyz : u.xxyy, vs = odd ? v.xyyz : v.xxyy;
    Quad quad;
    for (int i = 0; i < 4; i++) {
        quad[i] = Pixel(clamp(yuvToRgb * vec4(y[i], us[i], vs[i], 1.0), 0.0, 1.0), 1.0);
    }
    return quad;
}

Pixel readPixel(ivec2 at) {
    return readYuv(at, 1)[0];
}

#define HAS_READ_QUAD
Quad readQuad(ivec2 at) {
    return readYuv(at, 4);
}
