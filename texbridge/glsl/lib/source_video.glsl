// A video frame of any format in video/formats.py. Its components are Y, U, V and alpha,
// or R, G, B and alpha, and each is found by its plane, and its offset and step along a row.
#include "lib/buffer_reads.glsl"

const ivec4 PLANES = ivec4(FRAME_PLANES), OFFSETS = ivec4(FRAME_OFFSETS);
const ivec4 STEPS = ivec4(FRAME_STEPS);

// Both count samples. A negative stride wraps around.
uniform uvec4 planeFirst;
uniform uvec4 planeRowStride;
uniform mat4x3 samplesToRgb;
uniform float alphaScale;

// 1 on each axis along which two pixels share this component.
ivec2 subsampling(int component) {
    return component == 1 || component == 2 ? ivec2(FRAME_CHROMA_SHIFT) : ivec2(0);
}

// Rows of chroma take turns between the two fields, as rows of luma do.
int chromaRowOfField(int y) {
    int height = TRANSPOSE != 0 ? sourceSize.x : sourceSize.y;
    int row = (y >> 2 << 1) + (y & 1);
    // A height of 4n + 2 leaves the lower field's last row without chroma of its own.
    return row <= (height - 1) >> 1 ? row : max(row - 2, 0);
}

// Where the group of interleaved samples starts that holds a stored pixel's component.
uint groupAt(int component, ivec2 at) {
    uvec2 cell = uvec2(at >> subsampling(component));
    if (INTERLACED != 0 && subsampling(component).y != 0) cell.y = chromaRowOfField(at.y);
    int plane = PLANES[component];
    return planeFirst[plane] + cell.y * planeRowStride[plane] + cell.x * STEPS[component];
}

Pixel toPixel(vec4 samples) {
    vec4 rgba = vec4(samplesToRgb * vec4(samples.xyz, 1.0), samples.w * alphaScale);
    if (SOURCE_KIND == FLOATING) rgba = samples;
    else rgba = clamp(rgba, 0.0, 1.0);
    return Pixel(rgba.rgb, FRAME_COMPONENTS == 4 ? rgba.a : 1.0);
}

Pixel readPixel(ivec2 at) {
    // Undo the frame's rotation and mirroring.
    if (MIRROR_X != 0) at.x = sourceSize.x - 1 - at.x;
    if (MIRROR_Y != 0) at.y = sourceSize.y - 1 - at.y;
    if (TRANSPOSE != 0) at = at.yx;
    vec4 samples = vec4(0.0);
    for (int component = 0; component < FRAME_COMPONENTS; component++) {
        Run run = runAt(groupAt(component, at) + OFFSETS[component], SOURCE_BYTES, 1);
        samples[component] = float(readFour(run, 0).x);
    }
    return toPixel(samples);
}

#if SOFTWARE && !(MIRROR_X || MIRROR_Y || TRANSPOSE)
#include "software/video_quads.glsl"
#endif
