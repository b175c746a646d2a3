// Paints shapes over a picture. A work group takes one tile, and that tile's shapes in order.
// A pixel always belongs to the same thread, so shapes that overlap need no barrier, and a thread
// visits only those of its pixels that a shape may cover. draw/tiles.py makes the table.
#include "lib/elements.glsl"
#include "lib/texel_slots.glsl"

// The group is one row of threads, since llvmpipe fills its vectors along x alone.
layout(local_size_x = GROUP_THREADS) in;
const ivec2 GROUP = ivec2(GROUP_WIDTH, GROUP_HEIGHT);

layout(binding = REGION_UNIT) uniform usamplerBuffer table;
layout(binding = SOURCE_UNIT) uniform usamplerBuffer source;  // Lettering, or masks.

// The table holds the tiles, then their lists of shapes, then the shapes.
uniform int firstList;
uniform int firstShape;

#include SINK_GLSL

vec4 fieldAt(int texel) {
    return uintBitsToFloat(texelFetch(table, texel));
}

// This thread's first pixel at or after `at`.
ivec2 ownFrom(ivec2 at) {
    uint thread = gl_LocalInvocationID.x;
    return at + (ivec2(thread, thread / GROUP_WIDTH) - at & GROUP - 1);
}

// Moves to this thread's next pixel in a box, and says whether there is one.
bool advance(inout ivec2 at, int left, ivec4 box) {
    at.x += GROUP.x;
    at = at.x < box.z ? at : ivec2(left, at.y + GROUP.y);
    return at.y < box.w;
}

// Blends a premultiplied colour over a pixel, if that is in the box.
void paint(ivec2 at, ivec4 box, vec4 colour) {
    if (at.x < box.z && at.y < box.w && colour.a > 0.0) {
        Pixel under = loadRun(ivec3(at, 0))[0];
        // An opaque colour hides NaN and infinity too.
        if (SINK_KIND == FLOATING && colour.a >= 1.0) under = Pixel(0.0);
        Quad run = Quad(0.0);
        run[0] = colour + under * (1.0 - colour.a);
        storeRun(ivec3(at, 0), run, 1);
    }
}

// This file defines `paintShape(texel, box, colour)`. A shape's box and colour precede `texel`.
#include SHAPES_GLSL

void main() {
    ivec4 tile = ivec4(texelFetch(table, int(gl_WorkGroupID.x)));  // Its corner, and its list.
    int entry = tile.z;
    do {
        uint number = element(texelFetch(table, firstList + (entry >> 2)), entry & 3, 4u).x;
        int texel = firstShape + int(number) * SHAPE_TEXELS;
        ivec4 box = clamp(ivec4(fieldAt(texel)), tile.xyxy, tile.xyxy + TILE);
        vec4 colour = fieldAt(texel + 1);
        paintShape(texel + 2, box, vec4(colour.rgb * colour.a, colour.a));
    } while (++entry < tile.w);
}
