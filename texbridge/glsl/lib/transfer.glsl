// The sRGB curve. pow() is only approximate, so one Newton step on a root restores the last bits.

vec3 srgbToLinear(vec3 encoded) {
    vec3 base = (encoded + 0.055) / 1.055, square = base * base;
    vec3 root = pow(base, vec3(0.4)), rootSquared = root * root;
    root = 0.8 * root + 0.2 * square / (rootSquared * rootSquared);
    vec3 curve = mix(square * root, square, isinf(square));
    return mix(encoded / 12.92, curve, greaterThan(encoded, vec3(0.04045)));
}

vec3 linearToSrgb(vec3 linear) {
    vec3 root = pow(linear, vec3(1.0 / 3.0));
    root = (2.0 * root + linear / (root * root)) / 3.0;
    vec3 curve = mix(1.055 * root * sqrt(sqrt(root)) - 0.055, linear, isinf(linear));
    return mix(linear * 12.92, curve, greaterThan(linear, vec3(0.0031308)));
}
