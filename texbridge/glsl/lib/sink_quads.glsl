// A buffer whose rows hold whole quads, which fill whole words whatever the element's size.
// A quad's elements lie in one stretch of memory, or in one stretch for each plane.
#if SINK_PLANAR
#define STRETCH_FOURS 1
#else
#define STRETCH_FOURS SINK_CHANNELS
#endif
#define STRETCH_WORDS (STRETCH_FOURS * SINK_BYTES)

// A stretch is moved in the widest unit that divides it.
#if SOFTWARE
#include "software/wide_units.glsl"
#endif
#ifndef Unit
#if STRETCH_WORDS % 4 == 0
#define UNIT_WORDS 4
#define Unit uvec4
#elif STRETCH_WORDS % 2 == 0
#define UNIT_WORDS 2
#define Unit uvec2
#else
#define UNIT_WORDS 1
#define Unit uint
#endif

Unit toUnit(Words words) {
    return Unit(words.low);
}

Words fromUnit(Unit unit) {
#if UNIT_WORDS == 2
    return Words(unit.xyxy, uvec4(0));
#else
    return Words(uvec4(unit), uvec4(0));
#endif
}
#endif

layout(std430, binding = 0) buffer Sink {
    Unit sink[];
};

// The words from `start` on, of a stretch that is held in pieces of `size` words.
Words slice(Words pieces[4], int size, int start) {
    Words words;
    for (int i = 0; i < 4; i++) {
        int low = min(start + i, STRETCH_WORDS - 1), high = min(start + 4 + i, STRETCH_WORDS - 1);
        words.low[i] = wordOf(pieces[low / size], low % size);
        words.high[i] = wordOf(pieces[high / size], high % size);
    }
    return words;
}

int unitAt(int element) {
    return int(uint(element) * SINK_BYTES / (4u * UNIT_WORDS));
}

void storeStretch(int first, Quad elements) {
    Words fours[4];
    for (int n = 0; n < STRETCH_FOURS; n++) {
        fours[n] = packFour(elements[n], SINK_KIND, SINK_BYTES, SINK_ONE);
#if SOFTWARE && SINK_BYTES < 4
        fours[n].low = KEPT_IN_VECTORS(fours[n].low);
#endif
    }
    for (int n = 0; n < STRETCH_WORDS / UNIT_WORDS; n++) {
        sink[unitAt(first) + n] = toUnit(slice(fours, SINK_BYTES, n * UNIT_WORDS));
    }
}

void storeRun(ivec3 at, Quad pixels, int count) {
#if SINK_PLANAR
    Quad planes = transpose(pixels);
    for (int channel = 0; channel < SINK_CHANNELS; channel++) {
        Quad elements = Quad(0.0);
        elements[0] = planes[channel];
        if (isStored(channel)) storeStretch(sinkElement(at) + channel * sinkPlaneStride, elements);
    }
#else
    storeStretch(sinkElement(at), interleave(pixels, SINK_CHANNELS));
#endif
}

#if COMPOSE != REPLACE
Quad loadRun(ivec3 at) {
    Words units[4];
    int first = unitAt(sinkElement(at));
    for (int n = 0; n < STRETCH_WORDS / UNIT_WORDS; n++) units[n] = fromUnit(sink[first + n]);
    Quad elements = Quad(0.0);
    for (int n = 0; n < STRETCH_FOURS; n++) {
        Words four = slice(units, UNIT_WORDS, n * SINK_BYTES);
        elements[n] = unpackFour(four, SINK_KIND, SINK_BYTES, SINK_ONE);
    }
    return deinterleave(elements, SINK_CHANNELS);
}
#endif
