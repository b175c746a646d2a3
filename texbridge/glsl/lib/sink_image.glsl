// A texture that the shader stores to itself.
layout(binding = 0, IMAGE_LAYOUT) uniform IMAGE_TYPE target;

// The texel of `sinkCorner`, and the step from one row to the next.
uniform ivec3 sinkTexel;

ivec2 texelAt(ivec3 at) {
    return sinkTexel.xy + at.xy * ivec2(1, sinkTexel.z);
}

// We round by ourselves, so that every driver stores the same bits.
IMAGE_TEXEL toTexel(Pixel pixel) {
#if SINK_KIND == FLOATING
    for (int i = 0; i < 4 && SINK_BYTES == 2; i++) pixel[i] = roundToHalf(pixel[i]);
    return pixel;
#else
    Pixel whole = levels(pixel, SINK_KIND, SINK_BYTES, SINK_ONE);
    return IMAGE_TEXEL(SINK_ONE == 0 ? whole : whole / float(SINK_ONE));
#endif
}

Quad loadRun(ivec3 at) {
    return Quad(Pixel(imageLoad(target, texelAt(at))), Pixel(0.0), Pixel(0.0), Pixel(0.0));
}

void storeRun(ivec3 at, Quad pixels, int count) {
    imageStore(target, texelAt(at), toTexel(pixels[0]));
}

void storePixel(ivec3 at, Words words) {
    imageStore(target, texelAt(at), IMAGE_TEXEL(words.low));
}
