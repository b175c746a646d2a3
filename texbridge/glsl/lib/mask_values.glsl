// What the numbers of instance masks mean; see draw/instances.py.
uniform float threshold;

// How far above the threshold four stored numbers lie. NaN is outside.
vec4 insideness(uvec4 bits) {
    Words words = Words(bits, uvec4(0));
#if SOURCE_BYTES == 2
    words.low.xy = bits.xz | bits.yw << 16;
#elif SOURCE_BYTES == 1
    words.low.x = bits.x | bits.y << 8 | bits.z << 16 | bits.w << 24;
#endif
#if BINARY && SOURCE_KIND <= SIGNED
    return vec4(min(bits, 1u)) - 0.5;
#else
    vec4 values = unpackFour(words, SOURCE_KIND, SOURCE_BYTES, 0);
    values = BINARY != 0 ? vec4(notEqual(values, vec4(0.0))) - 0.5 : values - threshold;
    return clamp(mix(values, vec4(-0.5), isnan(values)), -1e30, 1e30);
#endif
}
