// The lowest and the highest finite value of a picture, for a colormap's automatic range.
// Each thread scans a tile of 4 by TILE_ROWS pixels.
layout(local_size_x = GROUP_WIDTH, local_size_y = GROUP_HEIGHT) in;

#define MIXES 0
#define ROTATED 1
#define PADDED 0
#define FINDS_EXTREMES
#include "lib/fetch.glsl"
#include "lib/region.glsl"
#include "lib/shade.glsl"
#if SOFTWARE
#include "software/fetch_quad.glsl"
#endif

// The part of the source to scan: left, top, right and bottom. A table has one for each item.
uniform ivec4 shownPart;
// Floats cannot tell close wide numbers apart, so a second round measures them from the lowest.
uniform int secondRound;

// A pair for each round. All start at 0 and can only grow, so the lowest is kept inverted.
layout(std430, binding = 1) coherent buffer Extremes {
    uint found[4];
};

void main() {
    ivec2 corner = threadId() * ivec2(4, TILE_ROWS);
    selectItem(groupId().z);
    ivec4 scanned = shownPart;
#if REGION_TABLE
    Region region = regionOf(groupId().z);
    vec4 picture = region.picture;
    bool isEmpty = region.shown == vec4(0.0);
    scanned = isEmpty ? ivec4(0) : ivec4(picture.xy, min(ceil(picture.zw), vec2(sourceSize)));
#endif
    if (corner.x >= scanned.z) return;
    if (BASELINE == LOWEST) baseline.high = vec4(secondRound != 0 ? fromOrdered(~found[0]) : 0.0);
    float low = INFINITY, high = -INFINITY;
    for (int y = max(corner.y, scanned.y); y < min(corner.y + TILE_ROWS, scanned.w); y++) {
#if SOFTWARE
        Quad quad = fetchQuad(ivec2(corner.x, y));
#else
        Quad quad;
        for (int i = 0; i < 4; i++) quad[i] = fetch(ivec2(min(corner.x + i, scanned.z - 1), y));
#endif
        for (int i = 0; i < 4; i++) {
            float value = BASELINE == LOWEST && secondRound == 0 ? quad[i].r : mappedValue(quad[i]);
            int x = corner.x + i;
            bool counts = all(bvec3(x >= scanned.x, x < scanned.z, abs(value) < INFINITY));
            low = min(low, counts ? value : low);
            high = max(high, counts ? value : high);
        }
    }
    if (low > high) return;
    int pair = 2 * secondRound;
    if (~toOrdered(low) > found[pair]) atomicMax(found[pair], ~toOrdered(low));
    if (toOrdered(high) > found[pair + 1]) atomicMax(found[pair + 1], toOrdered(high));
}
