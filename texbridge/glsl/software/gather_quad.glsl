// The pixels of a run lie in one band, so they share the search for their regions.
Quad gatherRun(ivec2 at, out vec4 coverage) {
    Gathered a = NOTHING, b = a, c = a, d = a;
    int texel = 0;
    do {
        uvec4 bits = regionsOver(at, texel);
        if (bits != uvec4(0)) do {
            int index = takeRegion(bits, texel);
            Region region = regionOf(index);
            gatherRegion(a, region, index, at);
            gatherRegion(b, region, index, at + ivec2(1, 0));
            gatherRegion(c, region, index, at + ivec2(2, 0));
            gatherRegion(d, region, index, at + ivec2(3, 0));
        } while (bits != uvec4(0));
    } while (++texel < setTexels);
    return Quad(finish(a, coverage.x, pastedMasks.x), finish(b, coverage.y, pastedMasks.y),
                finish(c, coverage.z, pastedMasks.z), finish(d, coverage.w, pastedMasks.w));
}
