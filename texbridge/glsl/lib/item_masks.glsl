// In a paste, a mask for each batch item. Each pixel of a mask is one float.
layout(binding = MASK_UNIT) uniform usamplerBuffer itemMasks;
uniform ivec2 maskSize;
uniform ivec2 maskItems;  // The mask of item 0, and the step to the next item's.
// For masks that span the whole frame: where the output's corner lies in them, and its steps.
// The steps are 0 for masks that lie on their items.
uniform vec4 maskFrame;

// An item's mask at an output pixel, through an antialiased bilinear filter.
float maskOf(Region region, int item, ivec2 at) {
    Position position = positionOf(region, at);
    vec2 ratio = vec2(maskSize) / vec2(sourceSize);
    vec2 centre = (vec2(position.base) + position.fraction) * ratio, span = spanOf(region) * ratio;
    vec4 picture = region.picture * ratio.xyxy;
    if (maskFrame.z != 0.0) {
        centre = maskFrame.xy + (vec2(at) + 0.5) * maskFrame.zw;
        span = abs(maskFrame.zw);
        picture = vec4(0.0, 0.0, maskSize);
    }
    centre -= 0.5;
    vec2 width = max(span, 1.0);
    ivec2 stride = ivec2(ceil(width / mostSpan));
    ivec4 bounds = ivec4(floor(picture.xy + 1e-3), ceil(picture.zw - 1e-3) - 1.0);
    bounds.zw = max(bounds.zw, bounds.xy);
    ivec2 first = clamp(ivec2(floor(centre - width)) + 1, bounds.xy, bounds.zw);
    ivec2 last = clamp(ivec2(ceil(centre + width)) - 1, first, bounds.zw);
    int start = (maskItems.x + maskItems.y * item) * maskSize.x * maskSize.y;
    vec2 sum = vec2(0.0);
    for (int y = first.y; y <= last.y; y += stride.y) {
        for (int x = first.x; x <= last.x; x += stride.x) {
            vec2 weights = max(1.0 - abs(vec2(x, y) - centre) / width, 1e-9);
            int element = start + y * maskSize.x + x;
            float value = uintBitsToFloat(texelFetch(itemMasks, element >> 2)[element & 3]);
            sum += weights.x * weights.y * vec2(value, 1.0);
        }
    }
    return sum.x > 0.0 ? min(sum.x / sum.y, 1.0) : 0.0;
}
