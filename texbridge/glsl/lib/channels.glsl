// Arithmetic on the channels of one pixel.
#include "lib/elements.glsl"
#include "lib/params.glsl"
#include "lib/transfer.glsl"

// What ALPHA says of the fourth channel.
#define DATA 0
#define STRAIGHT 1
#define PREMULTIPLIED 2

uniform vec3 greyWeights;

Pixel scaleAndBias(Pixel pixel) {
    return mix((pixel - subtrahend) * scale + bias, pixel, bvec4(unscaled != 0));
}

// On the way to a picture, values that differ between items are applied before items are averaged.
Pixel scaledLate(Pixel pixel) {
    return SCALES_EARLY != 0 ? pixel : scaleAndBias(pixel);
}

float sigmoid(float logit) {
    return 1.0 / (1.0 + exp(-logit));
}

float asMask(float value) {
    return LOGITS != 0 ? sigmoid(value) : value;
}

// SWIZZLE names where each channel comes from: one of the pixel's four, grey, zero or one.
Pixel swizzle(Pixel pixel) {
    float grey = dot(Pixel(pixel.rg, CHANNELS > 2 ? pixel.b : 0.0, 0.0).rgb, greyWeights);
    float choices[7] = float[](pixel.r, pixel.g, pixel.b, pixel.a, grey, 0.0, 1.0);
    const ivec4 chosen = ivec4(SWIZZLE);
    return Pixel(choices[chosen.x], choices[chosen.y], choices[chosen.z], choices[chosen.w]);
}

// The number that a colormap shows.
float mappedValue(Pixel pixel) {
    float value = scaledLate(pixel).r;
    return SIGMOID != 0 ? sigmoid(value) : value;
}

// A hidden colour becomes 0, even if it is NaN or infinite.
Pixel premultiplied(Pixel pixel) {
    return Pixel(mix(Pixel(0.0), pixel * pixel.a, bvec4(pixel.a > 0.0)).rgb, pixel.a);
}

Pixel unpremultiplied(Pixel pixel) {
    return Pixel(mix(pixel, pixel / pixel.a, bvec4(pixel.a > 0.0)).rgb, pixel.a);
}

// Undoes `unpremultiplied`, which leaves light without alpha, such as a glow, as it is.
Pixel premultipliedAgain(Pixel pixel) {
    return Pixel(mix(pixel, pixel * pixel.a, bvec4(pixel.a > 0.0)).rgb, pixel.a);
}

// The opaque result of putting a premultiplied colour over the background.
Pixel overBackground(Pixel pixel) {
    return Pixel(pixel.rgb + background * (1.0 - clamp(pixel.a, 0.0, 1.0)), 1.0);
}

// The 8-bit resizes that models were trained on round and clip after each of their steps.
vec4 quantise(vec4 value) {
    if (ROUND_8BIT == 0) return value;
    return floor(clamp(value, 0.0, 1.0) * 255.0 + 0.5) * (1.0 / 255.0);
}
