// Reading elements from a buffer. It is bound as a texture of 16-byte texels, which reaches 2 GiB
// where a storage block may stop at 128 MiB. Offsets and strides count elements.
layout(binding = SOURCE_UNIT) uniform usamplerBuffer source;

uniform uint lastTexel;

// A stretch of memory. Its start is a multiple of `alignment` and it has so many `bytes`; both are
// constants, so the fetches and shifts that a variant cannot need are compiled away.
struct Run {
    uint start;
    int alignment, bytes;
};

uvec4 readTexel(uint index) {
    return texelFetch(source, int(min(index, lastTexel)));
}

// The run's nth 16 bytes.
uvec4 readWords(Run run, int n) {
    uint index = (run.start >> 4) + n;
    uvec4 first = readTexel(index);
    if (run.alignment >= 16) return first;
    uvec4 second = run.bytes <= 16 * n + run.alignment ? first : readTexel(index + 1u);
    bool skipTwo = (run.start & 8u) != 0u, skipOne = run.alignment < 8 && (run.start & 4u) != 0u;
    uvec4 words = skipTwo ? uvec4(first.zw, second.xy) : first;
    uvec2 rest = skipTwo ? second.zw : second.xy;
    words = skipOne ? uvec4(words.yzw, rest.x) : words;
    if (run.alignment >= 4) return words;
    uint shift = (run.start & 3u) * 8u;
    return words >> shift | uvec4(words.yzw, skipOne ? rest.y : rest.x) << 1 << 31u - shift;
}

// The run's nth four elements.
Words readElements(Run run, int n) {
    uvec4 low = readWords(run, n * SOURCE_BYTES / 4);
    if (SOURCE_BYTES == 1) low.x = low[n % 4];
    if (SOURCE_BYTES == 2) low.xy = n % 2 == 0 ? low.xy : low.zw;
    uvec4 high = SOURCE_BYTES == 8 ? readWords(run, 2 * n + 1) : low;
    return Words(low, high);
}

// `channels` says which channel each of the four belongs to.
Pixel readFour(Run run, int n, ivec4 channels) {
#if SOURCE_BYTES == 8 || BASELINE
    return narrowed(wideOf(readElements(run, n), SOURCE_KIND, SOURCE_BYTES), channels);
#else
    return unpackFour(readElements(run, n), SOURCE_KIND, SOURCE_BYTES, SOURCE_ONE);
#endif
}

Pixel readFour(Run run, int n) {
    return readFour(run, n, ivec4(0, 1, 2, 3));
}

Run runAt(uint element, int alignment, int count) {
    return Run(element * SOURCE_BYTES, alignment, count * SOURCE_BYTES);
}
