// Exact conversions in 32-bit integer arithmetic. GL has no 64-bit integers, leaves rounding to
// the driver, and lets it flush denormals. A uvec2 is a 64-bit integer, low word first.

uvec2 shiftLeft(uvec2 v, int n) {
    if (n >= 32) return uvec2(0u, n < 64 ? v.x << n - 32 : 0u);
    return uvec2(v.x << n, v.y << n | v.x >> 1 >> 31 - n);
}

uvec2 shiftRight(uvec2 v, int n) {
    if (n >= 32) return uvec2(n < 64 ? v.y >> n - 32 : 0u, 0u);
    return uvec2(v.x >> n | v.y << 1 << 31 - n, v.y >> n);
}

uvec2 add(uvec2 a, uvec2 b) {
    uvec2 sum = a + b;
    return uvec2(sum.x, sum.y + uint(sum.x < a.x));
}

uvec2 negatedIf(bool negative, uvec2 v) {
    return negative ? add(~v, uvec2(1u, 0u)) : v;
}

const uvec2 ZERO = uvec2(0u), ONE = uvec2(1u, 0u);
const int BEYOND_ANY_EXPONENT = 9999;

// Any integer or float, held exactly as magnitude * 2^exponent.
struct Number {
    bool negative;
    bool isNan;
    uvec2 magnitude;
    int exponent;
};

// The widths of an IEEE type's fraction and exponent.
const ivec2 FLOAT16 = ivec2(10, 5), FLOAT32 = ivec2(23, 8), FLOAT64 = ivec2(52, 11);

Number fromInteger(uvec2 value, bool isSigned) {
    bool negative = isSigned && int(value.y) < 0;
    return Number(negative, false, negatedIf(negative, value), 0);
}

Number fromFloat(uvec2 bits, ivec2 type) {
    int allOnes = (1 << type.y) - 1;
    uvec2 head = shiftRight(bits, type.x), fraction = bits ^ shiftLeft(head, type.x);
    int field = int(head.x) & allOnes;
    return Number(
        head.x >> type.y != 0u,
        field == allOnes && fraction != ZERO,
        field == 0 ? fraction : fraction | shiftLeft(ONE, type.x),
        field == allOnes ? BEYOND_ANY_EXPONENT : max(field, 1) - allOnes / 2 - type.x);
}

// Truncates towards zero.
uvec2 toInteger(Number n) {
    uvec2 whole = n.exponent < 0 ? shiftRight(n.magnitude, -n.exponent)
                                 : shiftLeft(n.magnitude, n.exponent);
    return negatedIf(n.negative, whole);
}

// Rounds to the nearest, ties to even; or to odd, after which a second rounding is still right.
uvec2 dropBits(uvec2 v, int count, bool toOdd) {
    if (count <= 0) return shiftLeft(v, -count);
    uvec2 halves = shiftRight(v, count - 1), kept = shiftRight(halves, 1);
    uint halfway = halves.x & 1u, below = uint(shiftLeft(halves, count - 1) != v);
    if (toOdd) return kept | uvec2(halfway | below, 0u);
    return add(kept, uvec2(halfway & (below | kept.x), 0u));
}

// -1 for zero.
int highestBit(uvec2 v) {
    ivec2 highest = findMSB(v);
    return highest.y >= 0 ? 32 + highest.y : highest.x;
}

bool isBelow(uvec2 a, uvec2 b) {
    return a.y != b.y ? a.y < b.y : a.x < b.x;
}

// Rounds to the nearest, and clamps to an integer type of so many bits. NaN is 0.
uvec2 toNearestInteger(Number n, bool isSigned, int bits) {
    uvec2 most = shiftRight(~ZERO, 64 - bits + int(isSigned));
    if (n.negative) most = isSigned ? add(most, ONE) : ZERO;
    uvec2 whole = dropBits(n.magnitude, -n.exponent, false);
    bool overflows = n.magnitude != ZERO && highestBit(n.magnitude) + n.exponent > 63;
    return n.isNan ? ZERO : negatedIf(n.negative, overflows || isBelow(most, whole) ? most : whole);
}

// The same number with its highest bit at the top. Zero gets the lowest exponent.
Number normalised(Number n) {
    int shift = 63 - highestBit(n.magnitude);
    int exponent = shift < 64 ? n.exponent - shift : -BEYOND_ANY_EXPONENT;
    return Number(n.negative, n.isNan, shiftLeft(n.magnitude, shift), exponent);
}

// This and `sum` keep 62 bits or more.
Number product(Number a, Number b) {
    a = normalised(a);
    b = normalised(b);
    uvec3 high, low;
    umulExtended(a.magnitude.yxy, b.magnitude.yyx, high, low);
    uvec2 top = add(add(uvec2(low.x, high.x), uvec2(high.y, 0u)), uvec2(high.z, 0u));
    return Number(a.negative != b.negative, a.isNan, top, a.exponent + b.exponent + 64);
}

// `a` comes from `product`, so at most its two highest bits are clear.
Number sum(Number a, Number b) {
    b = normalised(b);
    int exponent = max(a.exponent, b.exponent) + 1;
    uvec2 first = shiftRight(a.magnitude, exponent - a.exponent);
    uvec2 second = shiftRight(b.magnitude, exponent - b.exponent);
    bool differs = a.negative != b.negative, flips = differs && isBelow(first, second);
    uvec2 magnitude = negatedIf(flips, add(first, negatedIf(differs, second)));
    return Number(a.negative != flips, a.isNan, magnitude, exponent);
}

uvec2 toFloat(Number n, ivec2 type, bool toOdd) {
    int allOnes = (1 << type.y) - 1, bias = allOnes / 2;
    int top = n.exponent + highestBit(n.magnitude);
    int exponent = max(top, 1 - bias);
    // The leading one lands in the exponent's field, and so does a carry from rounding.
    uvec2 bits = add(
        shiftLeft(uvec2(exponent + bias - 1, 0u), type.x),
        dropBits(n.magnitude, exponent - type.x - n.exponent, toOdd));
    if (top > bias) bits = shiftLeft(uvec2(2 * allOnes + int(n.isNan), 0u), type.x - 1);
    if (n.magnitude == ZERO) bits = ZERO;
    return bits | shiftLeft(uvec2(n.negative, 0u), type.x + type.y);
}
