// In a paste, a mask for each batch item. Each pixel of a mask is one float.
layout(binding = MASK_UNIT) uniform usamplerBuffer itemMasks;

// The weighted sum of an item's mask through an antialiased bilinear filter, and the weights' sum.
// The last three arguments are as for `sumTaps`.
vec2 sumMask(Region region, int item, ivec2 at, bool isSeen, int slice, int slices) {
    Position position = positionOf(region, at);
    vec2 ratio = vec2(maskSize) / vec2(sourceSize);
    vec2 centre = (vec2(position.base) + position.fraction) * ratio;
    vec2 span = spanOf(stepsAt(region, at)) * ratio;
    vec4 picture = region.picture * ratio.xyxy;
    if (maskFrame.z != 0.0) {
        centre = maskFrame.xy + (vec2(at) + 0.5) * maskFrame.zw;
        span = abs(maskFrame.zw);
        picture = vec4(0.0, 0.0, maskSize);
    }
    centre -= 0.5;
    vec2 width = isSeen ? max(span, 1.0) : vec2(1.0);
    ivec4 bounds = ivec4(floor(picture.xy + 1e-3), ceil(picture.zw - 1e-3) - 1.0);
    bounds.zw = max(bounds.zw, bounds.xy);
    ivec2 first = clamp(ivec2(floor(centre - width)) + 1, bounds.xy, bounds.zw);
    ivec2 last = clamp(ivec2(ceil(centre + width)) - 1, first, bounds.zw);
    int start = (maskItems.x + maskItems.y * item) * maskSize.x * maskSize.y;
    vec2 sum = vec2(0.0);
    for (int y = first.y + slice; y <= last.y; y += slices) {
        for (int x = first.x; x <= last.x; x++) {
            vec2 weights = max(1.0 - abs(vec2(x, y) - centre) / width, 1e-9);
            int element = start + y * maskSize.x + x;
            float value = uintBitsToFloat(texelFetch(itemMasks, element >> 2)[element & 3]);
            sum += weights.x * weights.y * vec2(value, 1.0);
        }
    }
    return sum;
}

float maskOf(vec2 sum) {
    float value = MASK_LOGITS != 0 ? sigmoid(sum.x / sum.y) : sum.x / sum.y;
    return value > 0.0 ? min(value, 1.0) : 0.0;
}
