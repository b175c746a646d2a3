// Packing and unpacking tensor elements, four at a time. A type is given by three constants: its
// kind, its width in bytes, and the stored value that means 1.0 (0 if it is not normalised).
#include "lib/narrow_floats.glsl"

#define UNSIGNED 0
#define SIGNED 1
#define FLOATING 2
#define BFLOAT 3

#define Pixel vec4
#define Quad mat4  // Four pixels, as columns.

#define INFINITY uintBitsToFloat(0x7F800000u)

// Four elements, packed from the first word on. Only 8-byte elements reach `high`.
struct Words {
    uvec4 low, high;
};

uint wordOf(Words words, int index) {
    return (index < 4 ? words.low : words.high)[index % 4];
}

// For up to 4 bytes; see wide_reads.glsl for more.
Pixel unpackFour(Words words, int kind, int bytes, int one) {
    uvec4 w = words.low;
    if (bytes == 4) {
        return kind == FLOATING ? Pixel(uintBitsToFloat(w))
                                : kind == SIGNED ? Pixel(ivec4(w)) : Pixel(w);
    }
    if (kind == FLOATING) return Pixel(unpackHalf2x16(w.x), unpackHalf2x16(w.y));
    uvec4 top = bytes == 2 ? w.xxyy << uvec4(16, 0, 16, 0) : w.xxxx << uvec4(24, 16, 8, 0);
    if (kind == BFLOAT) return Pixel(uintBitsToFloat(top & 0xFFFF0000u));
    int spare = 32 - 8 * bytes;
    Pixel value = Pixel(kind == SIGNED ? ivec4(top) >> spare : ivec4(top >> spare));
    if (one == 0) return value;
    value *= 1.0 / float(one);
    return kind == SIGNED ? max(value, -1.0) : value;
}

// The whole numbers that an integer type stores for these values: rounded, clamped, NaN as 0.
// Only small values come here on their way to 4 or 8 bytes; see exact_sink.glsl for others.
Pixel levels(Pixel value, int kind, int bytes, int one) {
    if (kind == UNSIGNED) value = mix(Pixel(0.0), value, greaterThan(value, Pixel(0.0)));
    else value = mix(value, Pixel(0.0), isnan(value));
    float span = float(1 << 8 * min(bytes, 3)), end = kind == SIGNED ? span / 2.0 : span;
    float most = one == 0 ? end - 1.0 : float(one);
    value = min(one == 0 ? value : value * float(one), most);
    if (kind == SIGNED) value = max(value, one == 0 ? float(-end) : -most);
    return roundEven(value);
}

Words packFour(Pixel value, int kind, int bytes, int one) {
    if (kind <= SIGNED) value = levels(value, kind, bytes, one);
    if (bytes == 8) {
        ivec4 low = ivec4(value), high = low >> 31;
        return Words(uvec4(low.x, high.x, low.y, high.y), uvec4(low.z, high.z, low.w, high.w));
    }
    uvec4 w;
    if (kind == BFLOAT) for (int i = 0; i < 4; i++) w[i] = bfloatBits(value[i]);
    else if (kind != FLOATING) w = uvec4(ivec4(value));
    else if (bytes == 2) for (int i = 0; i < 4; i++) w[i] = halfBits(value[i]);
    else w = floatBitsToUint(value);
    if (kind == SIGNED && bytes < 4) w &= (1u << 8 * bytes) - 1u;
    if (bytes == 2) w = uvec4(w.xz | w.yw << 16, 0, 0);
    if (bytes == 1) w = uvec4(w.x | w.y << 8 | w.z << 16 | w.w << 24, 0, 0, 0);
    return Words(w, uvec4(0));
}

// Four pixels of `stride` channels, from their elements in memory order.
Quad deinterleave(Quad elements, int stride) {
    Quad pixels = Quad(0.0);
    for (int i = 0; i < 16; i++) {
        int element = i / 4 * stride + i % 4;
        if (i % 4 < stride) pixels[i / 4][i % 4] = elements[element / 4][element % 4];
    }
    return pixels;
}

Quad interleave(Quad pixels, int stride) {
    Quad elements = Quad(0.0);
    for (int i = 0; i < 16; i++) {
        // NVIDIA's compiler refuses an index that is out of range even where it is never used.
        if (i < 4 * stride) elements[i / 4][i % 4] = pixels[min(i / stride, 3)][i % stride];
    }
    return elements;
}
