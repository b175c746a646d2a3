// Numbers of more than 24 bits, without doubles, which many GPUs emulate.
//
// A number is split by its bits into three floats, whose sum it is. A baseline that is split in the
// same places is subtracted part by part, so the difference is as exact as a float32 can be.

// What BASELINE says the baseline is.
#define TABLE 1
#define LOWEST 2

// The two words of each of four elements.
struct Wide {
    uvec4 low, high;
};

struct Parts {
    vec4 high, middle, low;
};

Parts baseline;
ivec4 baselineShift;  // A float64 is multiplied by this power of two, to bring it into range.

Wide wideOf(Words words, int kind, int bytes) {
    if (bytes == 8) {
        return Wide(uvec4(words.low.xz, words.high.xz), uvec4(words.low.yw, words.high.yw));
    }
    return Wide(words.low, kind == SIGNED ? uvec4(ivec4(words.low) >> 31) : uvec4(0));
}

// The parts have 24, 24 and 5 bits.
Parts partsOfFloats(Wide bits, ivec4 shift) {
    ivec4 field = ivec4(bits.high >> 20 & 0x7FFu);
    ivec4 exponent = clamp(field + shift - (1023 - 127), 0, 255) * min(field, 1);
    exponent = max(exponent, ivec4(equal(field, ivec4(0x7FF))) * 255);
    vec4 unit = uintBitsToFloat(bits.high & 0x80000000u | uvec4(exponent) << 23);
    uvec4 top = (bits.high & 0xFFFFFu) << 3 | bits.low >> 29;
    vec4 finiteUnit = mix(unit, vec4(0.0), equal(exponent, ivec4(255)));
    uvec4 nanBits = (top | bits.low) * uvec4(equal(field, ivec4(0x7FF)));
    vec4 high = uintBitsToFloat(0x3F800000u | top) * unit;
    return Parts(mix(high, vec4(uintBitsToFloat(0x7FC00000u)), notEqual(nanBits, uvec4(0))),
                 vec4(ivec4(bits.low >> 5 & 0xFFFFFFu)) * (1.0 / 140737488355328.0) * finiteUnit,
                 vec4(ivec4(bits.low & 31u)) * (1.0 / 4503599627370496.0) * finiteUnit);
}

// The parts have 22, 21 and 21 bits, and all have the number's sign.
Parts partsOfIntegers(Wide bits, int kind) {
    uvec4 negative = kind == SIGNED ? bits.high >> 31 : uvec4(0), carry;
    uvec4 low = uaddCarry(bits.low ^ -negative, negative, carry);
    uvec4 high = (bits.high ^ -negative) + carry;
    vec4 signs = 1.0 - 2.0 * vec4(ivec4(negative));
    return Parts(vec4(ivec4(high >> 10)) * 4398046511104.0 * signs,
                 vec4(ivec4((high & 0x3FFu) << 11 | low >> 21)) * 2097152.0 * signs,
                 vec4(ivec4(low & 0x1FFFFFu)) * signs);
}

vec4 pick(vec4 values, ivec4 lanes) {
    return vec4(values[lanes.x], values[lanes.y], values[lanes.z], values[lanes.w]);
}

// Four of the source's elements, less the baselines of their `channels`.
Pixel narrowed(Wide bits, ivec4 channels) {
    ivec4 shift = BASELINE == TABLE ? ivec4(pick(vec4(baselineShift), channels)) : ivec4(0);
    Parts parts = SOURCE_KIND == FLOATING ? partsOfFloats(bits, shift)
                                          : partsOfIntegers(bits, SOURCE_KIND);
    precise vec4 high = parts.high, middle = parts.middle, low = parts.low;
    if (BASELINE != 0) high -= pick(baseline.high, channels);
    if (BASELINE == TABLE) middle -= pick(baseline.middle, channels);
    if (BASELINE == TABLE) low -= pick(baseline.low, channels);
    precise vec4 sum = (high + middle) + low;
    return sum;
}
