// The body of a kernel that has defined `samplePixel`: a thread for each run of output pixels.
// With SAMPLES_IN_PLACE, an earlier pass has already dealt with the pixels that padding copies.
Quad sampleRun(Region region, ivec2 at, vec4 coverage) {
    Quad samples = Quad(0.0);
    for (int i = 0; i < RUN; i++) {
        ivec2 pixel = ivec2(min(at.x + i, outputBox.z - 1), at.y);
#ifndef SAMPLES_IN_PLACE
        pixel = unpadded(region, pixel);
#endif
        if (coverage[i] > 0.0) samples[i] = samplePixel(region, pixel);
    }
    return samples;
}

void convertRun() {
    ivec2 at = outputBox.xy + threadId() * ivec2(RUN, 1);
    int item = selectWork(groupId().z);
    Region region = regionOf(firstItem + item);
    if (any(greaterThanEqual(at, outputBox.zw))) return;
    vec4 coverage = vec4(0.0);
    for (int i = 0; i < RUN; i++) {
        coverage[i] = coverageOf(region, unpadded(region, at + ivec2(i, 0)));
    }
#if ARGMAX
    Winners winners = noWinners();
    do {
        keepWinners(winners, sampleRun(region, at, coverage));
    } while (nextChannelGroup());
    Quad samples = labelsOf(winners);
#else
    Quad samples = sampleRun(region, at, coverage);
#endif
    finishRun(at, item, samples, coverage);
}
