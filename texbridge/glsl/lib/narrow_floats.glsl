// float32 to the 16-bit float types, rounded to the nearest with ties to even, as NumPy does.

// Drivers may truncate when they narrow (llvmpipe does), so hand them a value that fits exactly.
float roundToHalf(float value) {
    uint bits = floatBitsToUint(value), magnitude = bits & 0x7FFFFFFFu;
    uint normal = (magnitude + 0xFFFu + (magnitude >> 13 & 1u)) & ~0x1FFFu;
    uint subnormal = floatBitsToUint(roundEven(abs(value) * 16777216.0) / 16777216.0);
    normal = normal < 0x47800000u ? normal : 0x7F800000u;
    uint rounded = magnitude < 0x38800000u ? subnormal : normal;
    return uintBitsToFloat(magnitude > 0x7F800000u ? 0x7FC00000u : rounded | (bits & 0x80000000u));
}

uint halfBits(float value) {
    return packHalf2x16(vec2(roundToHalf(value), 0.0));
}

uint bfloatBits(float value) {
    uint bits = floatBitsToUint(value);
    bool isNan = (bits & 0x7FFFFFFFu) > 0x7F800000u;
    return isNan ? bits >> 16 | 0x40u : (bits + 0x7FFFu + (bits >> 16 & 1u)) >> 16;
}
