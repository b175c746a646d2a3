// A buffer that is written pixel by pixel. SINK_WORDS says that a pixel is a row of whole words.
#if SINK_WORDS || SINK_BYTES >= 4
layout(std430, binding = 0) buffer Sink {
    uint sink[];
};
#else
// Neighbours share their words here, and only an image can store less than a word.
layout(binding = 0) writeonly uniform uimageBuffer sink;
#endif

#if SINK_WORDS
const int PIXEL_WORDS = SINK_CHANNELS * SINK_BYTES / 4;

int firstWord(ivec3 at) {
    return int(SINK_BYTES == 8 ? 2u * sinkElement(at) : uint(sinkElement(at)) * SINK_BYTES / 4u);
}

void storePixel(ivec3 at, Words words) {
    for (int n = 0; n < PIXEL_WORDS; n++) sink[firstWord(at) + n] = wordOf(words, n);
}

Quad loadRun(ivec3 at) {
    Words words = Words(uvec4(0), uvec4(0));
    for (int n = 0; n < min(PIXEL_WORDS, 4); n++) words.low[n] = sink[firstWord(at) + n];
    Pixel pixel = unpackFour(words, SINK_KIND, SINK_BYTES, SINK_ONE);
    return Quad(pixel, Pixel(0.0), Pixel(0.0), Pixel(0.0));
}
#else
void storeElement(int element, Words four, int i) {
#if SINK_BYTES == 8
    sink[2 * element] = wordOf(four, 2 * i);
    sink[2 * element + 1] = wordOf(four, 2 * i + 1);
#elif SINK_BYTES == 4
    sink[element] = four.low[i];
#else
    uint word = four.low[i * SINK_BYTES / 4];
    imageStore(sink, element, uvec4(bitfieldExtract(word, i * SINK_BYTES % 4 * 8, SINK_BYTES * 8)));
#endif
}

void storePixel(ivec3 at, Words words) {
    for (int channel = 0; channel < SINK_CHANNELS; channel++) {
        int element = sinkElement(at) + channel * sinkPlaneStride;
        if (isStored(channel)) storeElement(element, words, channel);
    }
}
#endif

// `count` says how many pixels are left in the row.
void storeRun(ivec3 at, Quad pixels, int count) {
    for (int i = 0; i < RUN; i++) {
        Words words = packFour(pixels[i], SINK_KIND, SINK_BYTES, SINK_ONE);
        if (i == 0 || i < count) storePixel(at + ivec3(i, 0, 0), words);
    }
}
