// Packing and unpacking tensor elements, four at a time. A type is given by three constants: its
// kind, its width in bytes, and the stored value that means 1.0 (0 if it is not normalised).
#include "lib/narrow_floats.glsl"

#define UNSIGNED 0
#define SIGNED 1
#define FLOATING 2
#define BFLOAT 3

// Doubles are slow on most GPUs, so they are used only for data that needs more than 24 bits.
#if DOUBLE
#define Real double
#define Pixel dvec4
#define Quad dmat4
#else
#define Real float
#define Pixel vec4
#define Quad mat4
#endif

#define INFINITY uintBitsToFloat(0x7F800000u)
const Real TWO_TO_32 = 4294967296.0;

// Four elements, packed from the first word on. Only 8-byte elements reach `high`.
struct Words {
    uvec4 low, high;
};

uint wordOf(Words words, int index) {
    return (index < 4 ? words.low : words.high)[index % 4];
}

Real unpackWide(uvec2 words, int kind) {
#if DOUBLE
    if (kind == FLOATING) return packDouble2x32(words);
#endif
    // In float32, the sum below would cancel a small negative number to zero.
    if (kind == SIGNED && int(words.y) == int(words.x) >> 31) return Real(int(words.x));
    return (kind == SIGNED ? Real(int(words.y)) : Real(words.y)) * TWO_TO_32 + Real(words.x);
}

Pixel unpackFour(Words words, int kind, int bytes, int one) {
    uvec4 w = words.low;
    if (bytes == 8) {
        return Pixel(unpackWide(w.xy, kind), unpackWide(w.zw, kind),
                     unpackWide(words.high.xy, kind), unpackWide(words.high.zw, kind));
    }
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
    value *= 1.0 / Real(one);
    return kind == SIGNED ? max(value, -1.0) : value;
}

// Ties go to even. Drivers round doubles by adding a large constant, which fails from 2^52 on.
Pixel nearestWhole(Pixel value) {
#if DOUBLE
    Pixel below = floor(value), rest = value - below, odd = below - 2.0 * floor(0.5 * below);
    return below + mix(Pixel(greaterThan(rest, Pixel(0.5))), odd, equal(rest, Pixel(0.5)));
#else
    return roundEven(value);
#endif
}

// The whole numbers that an integer type stores for these values: rounded, clamped, NaN as 0.
Pixel levels(Pixel value, int kind, int bytes, int one) {
    if (kind == UNSIGNED) value = mix(Pixel(0.0), value, greaterThan(value, Pixel(0.0)));
    else value = mix(value, Pixel(0.0), isnan(value));
    Real span = bytes == 8 ? TWO_TO_32 * TWO_TO_32 : bytes == 4 ? TWO_TO_32 : 1 << 8 * bytes;
    Real end = kind == SIGNED ? span / 2.0 : span;
    // The last double below 2^64 is 2048 short of it.
    Real most = one == 0 ? Real(end - (bytes == 8 ? 2048.0 : 1.0)) : Real(one);
    value = min(one == 0 ? value : value * Real(one), most);
    if (kind == SIGNED) value = max(value, one == 0 ? Real(-end) : -most);
    return nearestWhole(value);
}

uvec2 packWide(Real value, int kind) {
#if DOUBLE
    if (kind == FLOATING) return unpackDouble2x32(value);
    double high = floor(value / TWO_TO_32);
    return uvec2(uint(value - high * TWO_TO_32), kind == SIGNED ? uint(int(high)) : uint(high));
#else
    return uvec2(int(value), int(value) >> 31);  // Without doubles, the values are small.
#endif
}

Words packFour(Pixel value, int kind, int bytes, int one) {
    if (kind <= SIGNED) value = levels(value, kind, bytes, one);
    if (bytes == 8) {
        return Words(uvec4(packWide(value.x, kind), packWide(value.y, kind)),
                     uvec4(packWide(value.z, kind), packWide(value.w, kind)));
    }
    vec4 f = vec4(value);
    uvec4 w;
    if (kind == BFLOAT) for (int i = 0; i < 4; i++) w[i] = bfloatBits(f[i]);
    else if (kind == UNSIGNED && bytes == 4) w = uvec4(value);
    else if (kind != FLOATING) w = uvec4(ivec4(value));
    else if (bytes == 2) for (int i = 0; i < 4; i++) w[i] = halfBits(f[i]);
    else w = floatBitsToUint(f);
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
        if (i < 4 * stride) elements[i / 4][i % 4] = pixels[i / stride][i % stride];
    }
    return elements;
}
