// Samples as they are before shading, for a blur. With HAS_COVERAGE, each pixel has one more texel:
// whether the picture is there, how much of the pixel it covers, and its item's mask.
layout(std430, binding = 0) writeonly buffer Sink {
    vec4 sink[];
};

void finishRun(ivec2 at, int item, Quad samples, vec4 coverage) {
    for (int i = 0; i < RUN; i++) {
        if (i > 0 && at.x + i >= outputBox.z) continue;
        int texel = sinkElement(ivec3(at - sinkCorner + ivec2(i, 0), item)) >> 2;
        sink[texel] = mix(vec4(0.0), samples[i], bvec4(coverage[i] > 0.0));
        if (HAS_COVERAGE != 0 && channelGroup == 0) {
            float mask = ITEM_MASKS != 0 ? pastedMasks[i] : 1.0;
            sink[texel + groupCount] = vec4(coverage[i] > 0.0, coverage[i], mask, 0.0);
        }
    }
}
