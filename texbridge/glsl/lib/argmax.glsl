// The argmax of four pixels. Logits come four channels at a time, and only the winners are kept.
uniform int classCount;

struct Winners {
    Pixel logits, labels;  // A component for each pixel.
};

Winners noWinners() {
    return Winners(Pixel(-INFINITY), Pixel(0.0));
}

void keepWinners(inout Winners winners, Quad logits) {
    Quad planes = transpose(logits);
    for (int i = 0; i < 4; i++) {
        int label = channelGroup * 4 + i;
        bvec4 wins = label < classCount ? greaterThan(planes[i], winners.logits) : bvec4(false);
        winners.logits = mix(winners.logits, planes[i], wins);
        winners.labels = mix(winners.labels, Pixel(label), wins);
    }
}

// Moves on to the next four channels, and says whether there are any.
bool nextChannelGroup() {
    return ++channelGroup * 4 < classCount;
}

// Four pixels with the labels in their first channel.
Quad labelsOf(Winners winners) {
    return transpose(Quad(winners.labels, Pixel(0.0), Pixel(0.0), Pixel(0.0)));
}
