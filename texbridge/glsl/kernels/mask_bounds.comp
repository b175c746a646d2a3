// Finds a box around what is inside each mask, so that drawing can skip the rest. A thread looks at
// a stretch of a row. It takes whole texels, so the box may come out a little too large.
#include "lib/invocation.glsl"
#include "lib/elements.glsl"
#include "lib/mask_values.glsl"

layout(binding = SOURCE_UNIT) uniform usamplerBuffer source;
// For each mask: MAX_SIDE less its left and its top, then its right and its bottom. All start at 0.
layout(std430, binding = 0) buffer Bounds {
    uint bounds[];
};

uniform uvec3 size;  // Width, height and the number of masks.
uniform uvec3 strides;  // From a pixel, a row and a mask to the next, in elements.
uniform uint firstElement;

bool holdsAny(uvec4 texel) {
#if BINARY
    return texel != uvec4(0);
#else
    vec4 most = vec4(0.0);
    for (int n = 0; n < 4 / SOURCE_BYTES; n++) {
        const int BITS = 8 * SOURCE_BYTES;
        most = max(most, insideness(bitfieldExtract(texel, BITS * n, BITS)));
    }
    return most != vec4(0.0);
#endif
}

void main() {
    uint stretches = (size.x + STRETCH - 1u) / STRETCH, line = invocation() / stretches;
    uint left = (invocation() - line * stretches) * STRETCH, right = min(left + STRETCH, size.x);
    uint item = line / size.y, y = line - item * size.y;
    if (item >= size.z) return;
    uint start = (firstElement + item * strides.z + y * strides.y) * SOURCE_BYTES;
    uint pixelBytes = strides.x * SOURCE_BYTES, step = max(16u / pixelBytes, 1u);
    uint low = right, high = 0u, x = left;
    // No texel lies between two of these pixels, and the last of them is at the stretch's end.
    do {
        if (holdsAny(texelFetch(source, int(start + min(x, right - 1u) * pixelBytes >> 4)))) {
            low = min(low, x);
            high = x + step;
        }
        x += step;
    } while (x + 1u < right + step);
    if (high > 0u) {
        atomicMax(bounds[4u * item], MAX_SIDE - (max(low, step) - step));
        atomicMax(bounds[4u * item + 1u], MAX_SIDE - y);
        atomicMax(bounds[4u * item + 2u], high);
        atomicMax(bounds[4u * item + 3u], y + 1u);
    }
}
