// Tensor.astype: NumPy's conversion between any two dtypes.
// FROM_ and TO_ each have a KIND, the BYTES of an element, and PARTS (2 for complex numbers).
// Values travel as bits, in a uvec2 with the low word first. No variant uses doubles.
#define BOOL 0
#define INT 1
#define UINT 2
#define FLOAT 3
#define BFLOAT 4

#include "lib/texel_buffers.glsl"
#include "lib/exact_numbers.glsl"
#include "lib/narrow_floats.glsl"

#define FROM_BITS (8 * FROM_BYTES / FROM_PARTS)
#define TO_BITS (8 * TO_BYTES / TO_PARTS)

#if FROM_KIND < FLOAT
uvec2 asInteger(uvec2 bits) {
#if FROM_KIND == BOOL
    return uvec2(bits.x != 0u, 0u);
#elif FROM_KIND == INT && FROM_BITS < 64
    int value = bitfieldExtract(int(bits.x), 0, FROM_BITS);
    return uvec2(value, value >> 31);
#else
    return bits;
#endif
}
#endif

Number asNumber(uvec2 bits) {
#if FROM_KIND < FLOAT
    return fromInteger(asInteger(bits), FROM_KIND == INT);
#elif FROM_KIND == BFLOAT
    return fromFloat(bits << 16, FLOAT32);
#else
    return fromFloat(bits, FROM_BITS == 16 ? FLOAT16 : FROM_BITS == 32 ? FLOAT32 : FLOAT64);
#endif
}

uint asFloatBits(uvec2 bits) {
#if FROM_KIND < FLOAT && FROM_BITS <= 16
    return floatBitsToUint(float(int(asInteger(bits).x)));
#elif FROM_KIND == BFLOAT
    return bits.x << 16;
#elif FROM_KIND == FLOAT && FROM_BITS == 16
    // unpackHalf2x16 may flush a denormal, so that is scaled from its fraction instead.
    float magnitude = (bits.x & 0x7C00u) == 0u ? float(bits.x & 0x3FFu) / 16777216.0
                                               : unpackHalf2x16(bits.x).x;
    return floatBitsToUint(magnitude) | (bits.x & 0x8000u) << 16;
#elif FROM_KIND == FLOAT && FROM_BITS == 32
    return bits.x;
#else
    // On the way to 16 bits, rounding to the nearest twice would be wrong next to a tie.
    return toFloat(asNumber(bits), FLOAT32, TO_BITS == 16).x;
#endif
}

// Converts a real number, or one of the two parts of a complex one.
uvec2 convertPart(uvec2 bits) {
#if FROM_KIND == TO_KIND && FROM_BITS == TO_BITS
    return bits;
#elif TO_KIND == BOOL
    return uvec2(asNumber(bits).magnitude != ZERO, 0u);
#elif TO_KIND < FLOAT && FROM_KIND < FLOAT
    return asInteger(bits);
#elif TO_KIND < FLOAT && FROM_BITS <= 32 && TO_BITS <= 16
    return uvec2(int(uintBitsToFloat(asFloatBits(bits))), 0u);
#elif TO_KIND < FLOAT
    return toInteger(asNumber(bits));
#elif TO_KIND == BFLOAT
    return uvec2(bfloatBits(uintBitsToFloat(asFloatBits(bits))), 0u);
#elif TO_BITS == 16
    return uvec2(halfBits(uintBitsToFloat(asFloatBits(bits))), 0u);
#elif TO_BITS == 32
    return uvec2(asFloatBits(bits), 0u);
#else
    return toFloat(asNumber(bits), FLOAT64, false);
#endif
}

uvec4 convert(uvec4 bits) {
    uvec2 real = convertPart(element(bits, 0u, FROM_BITS / 8).xy);
    uvec2 imaginary = FROM_PARTS == 2 ? convertPart(element(bits, 1u, FROM_BITS / 8).xy) : ZERO;
    if (TO_KIND == BOOL) return uvec4(real | imaginary, ZERO);
    return TO_BITS == 32 ? uvec4(real.x, imaginary.x, ZERO) : uvec4(real, imaginary);
}

// This is never set. A compiler that sees bits come from a texel may turn a test of them into a
// float comparison, which takes denormals for zero (LLVM 23 does). It cannot see through this.
uniform uint opaqueZero = 0u;

uvec4 fetch(uint index) {
    return texelFetch(source, int(index)) ^ opaqueZero;
}

const uint FROM_SLOTS = 16 / FROM_BYTES, TO_SLOTS = 16 / TO_BYTES;

// An invocation reads one texel and writes several if elements widen, and otherwise the reverse.
void main() {
#if TO_BYTES > FROM_BYTES
    const uint WRITES = FROM_SLOTS / TO_SLOTS;
    uvec4 texel = fetch(firstTexel / WRITES + invocation());
    for (uint part = 0u; part < WRITES; part++) {
        uvec4 result = uvec4(0u);
        for (uint slot = 0u; slot < TO_SLOTS; slot++) {
            uvec4 value = convert(element(texel, part * TO_SLOTS + slot, FROM_BYTES));
            result |= placed(value, slot, TO_BYTES);
        }
        store(invocation() * WRITES + part, result);
    }
#else
    const uint READS = TO_SLOTS / FROM_SLOTS;
    uvec4 result = uvec4(0u);
    for (uint part = 0u; part < READS; part++) {
        uvec4 texel = fetch((firstTexel + invocation()) * READS + part);
        for (uint slot = 0u; slot < FROM_SLOTS; slot++) {
            uvec4 value = convert(element(texel, slot, FROM_BYTES));
            result |= placed(value, part * FROM_SLOTS + slot, TO_BYTES);
        }
    }
    store(invocation(), result);
#endif
}
