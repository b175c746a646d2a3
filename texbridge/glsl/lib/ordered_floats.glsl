// Floats as unsigned integers that sort in the same order, since atomics work only on integers.
uint toOrdered(float value) {
    uint bits = floatBitsToUint(value);
    return bits ^ (uint(int(bits) >> 31) | 0x80000000u);
}

float fromOrdered(uint ordered) {
    return uintBitsToFloat(ordered ^ (uint(int(~ordered) >> 31) | 0x80000000u));
}
