// Pixels that are read and written one at a time, as raw words. They lie in a buffer, or in a
// texture on llvmpipe, which converts a texel more slowly than a shader does.
#if IN_BUFFER
layout(binding = 0, IMAGE_LAYOUT) uniform uimageBuffer target;
// The place of the pixel (0, 0), which may lie outside the buffer, and the step to the next row.
uniform ivec2 sinkPlace;
#define PLACE(at) (sinkPlace.x + at.x + at.y * sinkPlace.y)
#else
layout(binding = 0, IMAGE_LAYOUT) uniform uimage2D target;
uniform ivec3 sinkTexel;  // As in sink_image.glsl.
#define PLACE(at) (sinkTexel.xy + at.xy * ivec2(1, sinkTexel.z))
#endif

Quad loadRun(ivec3 at) {
    Words words = Words(imageLoad(target, PLACE(at)), uvec4(0));
    Pixel pixel = unpackFour(words, SINK_KIND, SINK_BYTES, SINK_ONE);
    return Quad(pixel, Pixel(0.0), Pixel(0.0), Pixel(0.0));
}

void storeRun(ivec3 at, Quad pixels, int count) {
    const int BITS = 8 * SINK_BYTES * SINK_CHANNELS;
    uvec4 words = packFour(pixels[0], SINK_KIND, SINK_BYTES, SINK_ONE).low;
    words.x &= ~0u >> 32 - min(BITS, 32);  // A store would clamp what does not fit.
#if SOFTWARE
    words = KEPT_IN_VECTORS(words);
#endif
    imageStore(target, PLACE(at), words);
}
