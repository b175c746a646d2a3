// A picture into a YUV frame of the same size, in any format of video/formats.py. A thread
// makes a block that is eight pixels wide and as high as a chroma sample, so it fills whole words.
layout(local_size_x = GROUP_WIDTH, local_size_y = GROUP_HEIGHT) in;

#include "lib/fetch.glsl"
#include "lib/shade.glsl"
#include "lib/compose.glsl"
#if SOFTWARE
#include "software/fetch_quad.glsl"
#endif

layout(std430, binding = 0) buffer Sink {
    uint sink[];
};

uniform ivec2 frameSize;
uniform int sinkFirst;
uniform ivec3 planeFirstWord;
uniform ivec3 planeRowWords;
uniform mat4x3 rgbToCodes;

const ivec4 OUT_PLANES = ivec4(SINK_PLANES), OUT_OFFSETS = ivec4(SINK_OFFSETS);
const ivec4 OUT_STEPS = ivec4(SINK_STEPS);
const ivec2 SHIFT = ivec2(SINK_CHROMA_SHIFT);

vec3 colourOf(Pixel fetched, ivec2 at) {
    vec3 colour = vec3(compose(shade(fetched, 1.0), 1.0, 1.0, Pixel(0.0), at));
    return min(mix(vec3(0.0), colour, greaterThan(colour, vec3(0.0))), 1.0);  // NaN is black.
}

// The unrounded Y, U and V of four pixels, as columns. Past the frame, its edge is repeated.
mat3x4 codesAt(ivec2 at) {
    at.y = min(at.y, frameSize.y - 1);
#if SOFTWARE
    Quad quad = fetchQuad(ivec2(min(at.x, frameSize.x - 1 & ~3), at.y));
#else
    Quad quad;
    for (int i = 0; i < 4; i++) quad[i] = fetch(ivec2(min(at.x + i, frameSize.x - 1), at.y));
#endif
    mat4x3 codes;
    for (int i = 0; i < 4; i++) codes[i] = rgbToCodes * vec4(colourOf(quad[i], at), 1.0);
    for (int i = 1; i < 4; i++) codes[i] = at.x + i < frameSize.x ? codes[i] : codes[i - 1];
    return transpose(codes);
}

// Four samples of a plane, rounded and as they are stored. `at` places them in the dither pattern.
uvec4 rounded(vec4 codes, ivec2 at) {
    if (DITHER != 0) for (int i = 0; i < 4; i++) codes[i] += ditherOffset(at + ivec2(i, 0));
    return uvec4(ivec4(min(codes + 0.5, float(LARGEST_CODE)))) << LOW_PADDING;
}

// One row of the block, as stored samples. Chroma that is shared across has only a left half.
uvec4 left[3], right[3];

// The nth sample of the block's row in a plane.
uint sampleOf(int plane, int n) {
    uint found = 0u;
    for (int component = 0; component < 3; component++) {
        int step = OUT_STEPS[component], index = n / step;
        if (OUT_PLANES[component] == plane && n % step == OUT_OFFSETS[component]) {
            found = (index < 4 ? left[component] : right[component])[index % 4];
        }
    }
    return found;
}

// Stores the block's row in the plane that holds a component.
void storePlane(int component, int row) {
    const int PER_WORD = 4 / SAMPLE_BYTES;
    int plane = OUT_PLANES[component];
    int words = (component == 0 ? 8 : 8 >> SHIFT.x) * OUT_STEPS[component] / PER_WORD;
    int first = planeFirstWord[plane] + row * planeRowWords[plane];
    first += int(gl_GlobalInvocationID.x) * words;
    for (int word = 0; word < words; word++) {
        uint bits = 0u;
        for (int i = 0; i < PER_WORD; i++) {
            bits |= sampleOf(plane, word * PER_WORD + i) << 8 * SAMPLE_BYTES * i;
        }
        sink[sinkFirst + first + word] = bits;
    }
}

void main() {
    ivec2 block = ivec2(gl_GlobalInvocationID.xy), at = block * ivec2(8, 1 << SHIFT.y);
    if (any(greaterThanEqual(at, frameSize))) return;
    selectItem(0);
    mat3x4 upper[2] = mat3x4[](codesAt(at), codesAt(at + ivec2(4, 0))), lower[2] = upper;
    if (SHIFT.y != 0) lower = mat3x4[](codesAt(at + ivec2(0, 1)), codesAt(at + ivec2(4, 1)));

    // Chroma is the mean over the pixels that share it.
    for (int component = 1; component < 3; component++) {
        vec4 a = 0.5 * (upper[0][component] + lower[0][component]);
        vec4 b = 0.5 * (upper[1][component] + lower[1][component]);
        if (SHIFT.x != 0) a = 0.5 * (vec4(a.xz, b.xz) + vec4(a.yw, b.yw));
        left[component] = rounded(a, at >> SHIFT);
        right[component] = rounded(b, (at >> SHIFT) + ivec2(4, 0));
    }
    left[0] = rounded(upper[0][0], at);
    right[0] = rounded(upper[1][0], at + ivec2(4, 0));
    storePlane(0, at.y);
    if (OUT_PLANES[1] != OUT_PLANES[0]) storePlane(1, block.y);
    if (OUT_PLANES[2] != OUT_PLANES[1]) storePlane(2, block.y);
    if (SHIFT.y != 0 && at.y + 1 < frameSize.y) {
        left[0] = rounded(lower[0][0], at + ivec2(0, 1));
        right[0] = rounded(lower[1][0], at + ivec2(4, 1));
        storePlane(0, at.y + 1);
    }
}
