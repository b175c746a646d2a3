// Shading and storing results of more than 24 bits: 32- and 64-bit integers, and float64.
// It is all integer arithmetic, with 64-bit significands.
#include "lib/exact_numbers.glsl"

Number fromElement(uvec2 bits, int kind, int bytes) {
    if (kind != FLOATING) return fromInteger(bits, kind == SIGNED);
    return bytes == 8 ? fromFloat(bits, FLOAT64) : fromFloat(uvec2(bits.x, 0u), FLOAT32);
}

Number fromFloat32(float value) {
    return fromFloat(uvec2(floatBitsToUint(value), 0u), FLOAT32);
}

uvec2 toElement(Number n) {
    if (SINK_KIND == FLOATING) return toFloat(n, FLOAT64, false);
    return toNearestInteger(n, SINK_KIND == SIGNED, 8 * SINK_BYTES);
}

#if VALUE_TABLE
// One channel's float64 from the table: its scale (0), its bias (1) or its pad (2).
Number recorded(int which, int channel) {
    int texel = record + 4 + 2 * which;
    uvec4 lows = texelFetch(valueTable, texel), highs = texelFetch(valueTable, texel + 1);
    uvec2 bits = uvec2(lows[channel], highs[channel]);
    return fromFloat(bits, FLOAT64);
}
#define EXACT_PAD(channel) recorded(2, channel)
#else
#define EXACT_PAD(channel) fromFloat32(pad[channel])
#endif

// `pixel` is in the output's channels, and `stored` in the source's.
uvec2 exactChannel(int channel, Pixel pixel, Wide stored, bool isCovered) {
    int from = ivec4(SWIZZLE)[channel], lane = ivec4(0, 1, 2, 3).SOURCE_SWIZZLE[min(from, 3)];
    uvec2 bits = uvec2(stored.low[lane], stored.high[lane]);
    Number n = fromFloat32(pixel[channel]);
    if (PICKS && from < 4) n = fromElement(bits, SOURCE_KIND, SOURCE_BYTES);
#if EXACT_SOURCE && !MIXES && SOURCE_ONE > 1
    // float32 has rounded the level's fraction of white, so it is worked out again.
    uint pattern = SOURCE_ONE == 255 ? 0x80808080u : 0x80008000u;
    Number reciprocal = Number(false, false, uvec2(pattern), -63 - 8 * SOURCE_BYTES);
    n = product(fromFloat32(roundEven(pixel[channel] * SOURCE_ONE)), reciprocal);
#endif
    Number padding = TO_TENSOR != 0 ? EXACT_PAD(channel) : fromFloat32(0.0);
#if EXACT_SCALE
    // Values are in the tensor's order, which is the output's only on the way to a tensor.
    int index = TO_TENSOR != 0 ? channel : min(from, 3);
    if (TO_TENSOR != 0 && !isCovered) n = padding;
    if (TO_TENSOR != 0 || from < 4) n = sum(product(n, recorded(0, index)), recorded(1, index));
    return TO_TENSOR != 0 || isCovered ? toElement(n) : ZERO;
#else
    if (PICKS && from < 4 && SOURCE_KIND == SINK_KIND && SOURCE_BYTES == SINK_BYTES) {
        return isCovered ? bits : toElement(padding);
    }
    return toElement(isCovered ? n : padding);
#endif
}

void finishPixel(ivec3 place, Pixel value, float coverage) {
    Wide stored = Wide(uvec4(0), uvec4(0));
#if PICKS
    stored = readWide(placeOf(value));
#endif
    Pixel pixel = inOutputChannels(value);
    uvec2 first = exactChannel(0, pixel, stored, coverage > 0.0), second = ZERO;
    uvec2 third = ZERO, fourth = ZERO;
    if (SINK_CHANNELS > 1) second = exactChannel(1, pixel, stored, coverage > 0.0);
    if (SINK_CHANNELS > 2) third = exactChannel(2, pixel, stored, coverage > 0.0);
    if (SINK_CHANNELS > 3) fourth = exactChannel(3, pixel, stored, coverage > 0.0);
    Words words = Words(uvec4(first, second), uvec4(third, fourth));
    if (SINK_BYTES == 4) words.low = uvec4(first.x, second.x, third.x, fourth.x);
    if (COMPOSE == REPLACE || coverage > 0.0) storePixel(place, words);
}

void finishRun(ivec2 at, int item, Quad samples, vec4 coverage) {
    // With a scale, the body is long. The compiler cannot unroll the loop then.
    int count = outputBox.z - at.x;
    for (int i = 0; i < (EXACT_SCALE != 0 && RUN > 1 ? min(RUN, count) : RUN); i++) {
        ivec3 place = ivec3(at - sinkCorner + ivec2(i, 0), item);
        if (i == 0 || i < count) finishPixel(place, samples[0], coverage.x);
        samples = Quad(samples[1], samples[2], samples[3], samples[3]);
        coverage = coverage.yzww;
    }
}
