// The body of a kernel that has defined `samplePixel`: a thread for each run of output pixels.
Pixel sampleChannels(Region region, ivec2 at) {
#if ARGMAX
    // Logits are resized four channels at a time, and only the winner is kept.
    Real best = -INFINITY;
    int winner = 0;
    channelGroup = 0;
    do {
        Pixel logits = samplePixel(region, at);
        for (int i = 0; i < 4; i++) {
            int label = channelGroup * 4 + i;
            bool wins = all(bvec2(label < classCount, logits[i] > best));
            best = wins ? logits[i] : best;
            winner = wins ? label : winner;
        }
    } while (++channelGroup * 4 < classCount);
    return Pixel(winner);
#else
    return samplePixel(region, at);
#endif
}

// A kernel may define this to say how much of the pixel that it last sampled is covered.
#ifndef COVERAGE
#define COVERAGE(region, at, place) coverageOf(region, at)
#endif

void convertRun() {
    ivec2 at = outputBox.xy + ivec2(gl_GlobalInvocationID.xy) * ivec2(RUN, 1);
    int item = selectWork(int(gl_WorkGroupID.z));
    Region region = regionOf(firstItem + item);
    if (any(greaterThanEqual(at, outputBox.zw))) return;
    Quad samples = Quad(0.0);
    vec4 coverage = vec4(0.0);
    for (int i = 0; i < RUN; i++) {
        ivec2 pixel = ivec2(min(at.x + i, outputBox.z - 1), at.y);
#ifdef SAMPLES_IN_PLACE
        samples[i] = sampleChannels(region, pixel);
#else
        samples[i] = sampleChannels(region, unpadded(region, pixel));
#endif
        coverage[i] = COVERAGE(region, unpadded(region, pixel), i);
    }
    finishRun(at, item, samples, coverage);
}
