// An upright filtered resize in one pass, in which the pixels of a block share their taps. For
// llvmpipe, working out the weights again is cheaper than fetching them, or than a second pass.

// The taps along one axis, for up to four neighbouring output pixels.
struct Taps {
    int first, last;
    int base;  // The source pixel from whose middle `centres` are measured.
    vec4 centres;
    float scale, width;
};

vec4 weightsAt(Taps taps, int tap) {
    const float FAR = 268435456.0;  // No filter reaches this far.
    bool counts = uint(tap - taps.first) <= uint(taps.last - taps.first);
    return weigh((counts ? float(tap - taps.base) * taps.scale : FAR) - taps.centres, taps.width);
}

#ifdef HAS_READ_QUAD
#define TAPS_AT_ONCE 4
#else
#define TAPS_AT_ONCE 1
#endif

Block sampleBlock(Region region, ivec2 at) {
    mat2 steps = stepsOf(region);
    vec2 step = vec2(steps[0].x, steps[1].y), width = filterWidth(abs(step));
    vec2 reach = filterReach(width), scale = filterScale(width);
    Position position = positionOf(region, at);
    vec2 centre = position.fraction - 0.5, end = centre + step * vec2(3, ROWS - 1);
    ivec2 base = position.base;
    ivec4 taps = tapsBetween(region, base, min(centre, end) - reach, max(centre, end) + reach);
    vec4 columns = (centre.x + step.x * vec4(0, 1, 2, 3)) * scale.x;
    vec4 rows = (centre.y + step.y * vec4(0, 1, 2, 3)) * scale.y;
    Taps across = Taps(taps.x, taps.z, base.x, columns, scale.x, width.x);
    Taps down = Taps(taps.y, taps.w, base.y, rows, scale.y, width.y);

    mat4 sums[ROWS];
    for (int row = 0; row < ROWS; row++) sums[row] = mat4(0.0);
    vec4 rowTotals = vec4(0.0);
    // The loops test at their end, because llvmpipe finishes a round that every lane has left.
    int y = down.first;
    do {
        mat4 lines[LINES_AT_ONCE];  // These source rows share their weights.
        for (int n = 0; n < LINES_AT_ONCE; n++) lines[n] = mat4(0.0);
        vec4 totals = vec4(0.0);
        int x = ALIGNED_QUADS != 0 ? across.first & -TAPS_AT_ONCE : across.first;
        do {
            mat4 weights;
            for (int tap = 0; tap < TAPS_AT_ONCE; tap++) {
                weights[tap] = weightsAt(across, x + tap);
                totals += weights[tap];
            }
            for (int n = 0; n < LINES_AT_ONCE; n++) {
                ivec2 first = ivec2(x, min(y + n, down.last));
                mat4 pixels;
#if TAPS_AT_ONCE == 1
                pixels[0] = vec4(fetch(first));
#else
                pixels = mat4(fetchQuad(first));
#endif
                for (int i = 0; i < 4 * TAPS_AT_ONCE; i++) {
                    lines[n][i % 4] += weighted(pixels[i / 4], weights[i / 4][i % 4]);
                }
            }
            x += TAPS_AT_ONCE;
        } while (x <= across.last);
        totals = 1.0 / totals;
        for (int n = 0; n < LINES_AT_ONCE; n++) {
            vec4 weights = weightsAt(down, y++);
            for (int i = 0; i < 4; i++) {
                vec4 filtered = quantise(lines[n][i] * totals[i]);
                for (int row = 0; row < ROWS; row++) {
                    sums[row][i] += weighted(filtered, weights[row]);
                }
            }
            rowTotals += weights;
        }
    } while (y <= down.last);

    Block block;
    rowTotals = 1.0 / rowTotals;
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < 4; i++) block.rows[row][i] = quantise(sums[row][i] * rowTotals[row]);
    }
    return block;
}
