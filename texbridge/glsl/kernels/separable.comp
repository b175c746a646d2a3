// Upright filtered resizes, in three passes. WEIGHTS fills a table with each output column's and
// each output row's taps. ROWS filters every source row that is needed to the output's width.
// COLUMNS filters those rows down, then shades and stores.
layout(local_size_x = GROUP_WIDTH, local_size_y = GROUP_HEIGHT) in;

#define WEIGHTS 0
#define ROWS 1
#define COLUMNS 2

#include "lib/start.glsl"

// An entry of the table is one texel with its first and last tap, then its weights in fours.
// An item's table has an entry for each column, then one for each row.
uniform ivec2 entryTexels;
uniform ivec2 outputSize;
uniform int tableItemStride;  // 0 where all items share one table.

#if PASS == WEIGHTS
uniform int axis;
uniform ivec3 entries;  // The first entry of this dispatch, the end, and the first one's texel.

layout(std430, binding = 1) writeonly buffer Table {
    uvec4 written[];
};

#if FILTER >= GAUSSIAN
#include "lib/table_filters.glsl"
#endif

void main() {
    int index = entries.x + threadId().x, item = groupId().z;
    Region region = regionOf(firstItem + item);
    if (index >= entries.y) return;
    vec2 width = filterWidth(spanOf(stepsOf(region))), reach = filterReach(width);
    Position position = positionOf(region, unpadded(region, ivec2(index)));
    vec2 centre = position.fraction - 0.5;
#if FILTER >= GAUSSIAN
    int start = readable(region)[axis], count = readable(region)[axis + 2] - start + 1;
    float span = spanOf(stepsOf(region))[axis];
    float middle = float(position.base[axis] - start) + centre[axis];
    reach = vec2(tableReach(span, count, axis));
#endif
    ivec4 taps = tapsBetween(region, position.base, centre - reach, centre + reach);
    int first = taps[axis], last = min(taps[axis + 2], first + 4 * entryTexels[axis] - 5);
    int entry = entries.z + item * tableItemStride + (index - entries.x) * entryTexels[axis];

    // The weights are stored as they are. The texel before them holds what they are divided by.
    float total = 0.0;
    for (int tap = first; tap <= last; tap += 4) {
        ivec4 four = tap + ivec4(0, 1, 2, 3);
#if FILTER >= GAUSSIAN
        vec4 weights = tableWeights(four - start, middle, span, count, axis);
#else
        vec4 offsets = vec4(four - position.base[axis]) - centre[axis];
        vec4 weights = weigh(offsets * filterScale(width)[axis], width[axis]);
#endif
        weights = mix(weights, vec4(0.0), greaterThan(four, ivec4(last)));
        written[entry + 1 + (tap - first) / 4] = floatBitsToUint(weights);
        total += weights.x + weights.y + weights.z + weights.w;
    }
    written[entry] = uvec4(first, last, floatBitsToUint(total), 0);
}
#else
layout(binding = WEIGHT_UNIT) uniform usamplerBuffer weightTable;

// The filtered rows are stored by item, then by row, then by channel group.
uniform int linesPerItem;

int entryOf(int item, int axis, int index) {
    return item * tableItemStride + axis * outputSize.x * entryTexels.x + index * entryTexels[axis];
}

// The first and the last source row that an item's filtered rows hold.
ivec2 heldRows(int item) {
    ivec2 rows = outputBox.yw - ivec2(0, 1);
    if (PAD_MODE > CONSTANT) {
        // Any row of the padding may be a copy of any row of the picture.
        rows = clamp(ivec2(regionOf(firstItem + item).shown.yw) - ivec2(0, 1), 0, outputSize.y - 1);
    }
    ivec2 top = ivec2(texelFetch(weightTable, entryOf(item, 1, rows.x)).xy);
    ivec2 bottom = ivec2(texelFetch(weightTable, entryOf(item, 1, rows.y)).xy);
    return ivec2(min(top.x, bottom.x), max(top.y, bottom.y));
}

int lineElement(int item, int line, int x) {
    int width = outputBox.z - outputBox.x;
    return ((item * linesPerItem + line) * groupCount + channelGroup) * width + x - outputBox.x;
}

// An 8-bit resize keeps a filtered pixel in one word.
#if ROUND_8BIT
#define Filtered uint
#else
#define Filtered uvec4
#endif

#if PASS == ROWS
uniform ivec3 lines;  // The first line of this dispatch, the end, and where the binding starts.

layout(std430, binding = 1) writeonly buffer Lines {
    Filtered filtered[];
};

vec4 tapValue(int item, int tap, int line) {
    return vec4(fetch(ivec2(tap, line)));
}
#else
layout(binding = LINE_UNIT) uniform usamplerBuffer filtered;

vec4 tapValue(int item, int tap, int x) {
    int element = lineElement(item, tap, x);
#if ROUND_8BIT
    return unpackUnorm4x8(texelFetch(filtered, element >> 2)[element & 3]);
#else
    return uintBitsToFloat(texelFetch(filtered, element));
#endif
}
#endif

// Applies one entry of the table. Its taps are counted from `origin`, and lie at `other` on the
// other axis.
vec4 filterAlong(int item, int entry, int origin, int other) {
    uvec4 header = texelFetch(weightTable, entry);
    int tap = int(header.x) - origin, last = int(header.y) - origin;
    vec4 sum = vec4(0.0);
    do {
        vec4 weights = uintBitsToFloat(texelFetch(weightTable, ++entry));
        for (int i = 0; i < 4; i++) {
            if (i > 0 && tap + i > last) continue;
            sum += weighted(tapValue(item, tap + i, other), weights[i]);
        }
        tap += 4;
    } while (tap <= last);
    return quantise(sum / uintBitsToFloat(header.z));
}

#if PASS == ROWS
void main() {
    int x = outputBox.x + threadId().x;
    int line = lines.x + threadId().y;
    int item = groupId().z / groupCount;
    channelGroup = groupId().z - item * groupCount;
    selectItem(item);
    ivec2 held = heldRows(item);
    if (x >= outputBox.z || line >= lines.y || held.x + line > held.y) return;
    vec4 value = filterAlong(item, entryOf(item, 0, x), 0, held.x + line);
#if ROUND_8BIT
    filtered[lineElement(item, line, x) - lines.z] = packUnorm4x8(value);
#else
    filtered[lineElement(item, line, x) - lines.z] = floatBitsToUint(value);
#endif
}
#else
// The table already points each pixel of the padding at the taps that it copies.
#define SAMPLES_IN_PLACE
Pixel samplePixel(Region region, ivec2 at) {
    int item = groupId().z / (SINK_WIDE != 0 ? groupCount : 1);
    return filterAlong(item, entryOf(item, 1, at.y), heldRows(item).x, at.x);
}

#include "lib/main.glsl"

void main() {
    convertRun();
}
#endif
#endif
