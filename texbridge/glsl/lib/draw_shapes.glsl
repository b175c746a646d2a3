// The shapes of draw/shapes.py. Each kind has a loop of its own, which tests at its end, since
// llvmpipe runs both sides of a branch.
#define OUTLINE 0.0
#define LINE 1.0
#define LABEL 2.0

// How much of a pixel lies inside a rectangle.
float areaIn(vec4 rectangle, vec2 corner) {
    vec2 sides = max(min(rectangle.zw, corner + 1.0) - max(rectangle.xy, corner), 0.0);
    return sides.x * sides.y;
}

// The part in `box` of the stroke around an upright rectangle.
void paintOutline(ivec4 box, vec4 colour, vec4 rectangle, float radius) {
    vec4 outwards = vec4(-radius, -radius, radius, radius);
    vec4 outer = rectangle + outwards, inner = rectangle - outwards;
    ivec2 at = ownFrom(box.xy);
    int left = at.x;
    do {
        paint(at, box, colour * (areaIn(outer, vec2(at)) - areaIn(inner, vec2(at))));
    } while (advance(at, left, box));
}

// A line with round ends. Of no length, it is a dot.
void paintLine(ivec4 box, vec4 colour, vec4 ends, float radius) {
    vec2 start = ends.xy - 0.5;  // From here on, pixels have their centres at whole numbers.
    float len = distance(ends.xy, ends.zw), reach = radius + 0.5;
    vec2 along = len > 1e-3 ? (ends.zw - ends.xy) / len : vec2(0.0, 1.0);
    // Only the rows in which it crosses the box, and in each row only the columns near it.
    vec2 safe = mix(along, vec2(1e-6), lessThan(abs(along), vec2(1e-6)));
    vec2 slope = safe / safe.yx, halfWidth = (reach + 0.05) / abs(safe.yx);
    vec2 rows = start.y + (vec2(box.xz) - start.x) * slope.y;
    rows = vec2(min(rows.x, rows.y) - halfWidth.y, max(rows.x, rows.y) + halfWidth.y);
    box.yw = ivec2(ceil(clamp(rows, float(box.y), float(box.w))));
    ivec2 at = ownFrom(box.xy);
    do {
        float middle = start.x + (float(at.y) - start.y) * slope.x;
        vec2 columns = middle + vec2(-halfWidth.x, halfWidth.x);
        ivec2 span = ivec2(ceil(clamp(columns, float(box.x), float(box.z))));
        at.x = max(at.x, ownFrom(span.xx).x);
        vec2 offset = vec2(at) - start;
        float away = distance(offset, along * clamp(dot(offset, along), 0.0, len));
        paint(at, box, colour * clamp(reach - away, 0.0, min(2.0 * radius, 1.0)));
        at.x += GROUP.x;
        at = at.x < span.y ? at : ivec2(0, at.y + GROUP.y);
    } while (at.y < box.w);
}

// A plate with black or white lettering, which is stored column by column.
void paintLabel(ivec4 box, vec4 colour, ivec3 cornerAndHeight, int first) {
    float luminance = dot(colour.rgb * colour.rgb, vec3(0.21, 0.72, 0.07));  // Near enough.
    bool isLight = luminance > 0.3 * colour.a * colour.a;
    vec4 ink = colour.a > 0.0 ? vec4(vec3(isLight ? 0.0 : 1.0), 1.0) : vec4(0.0);
    int height = cornerAndHeight.z;
    first -= cornerAndHeight.x * height + cornerAndHeight.y;
    ivec2 at = ownFrom(box.xy);
    int left = at.x;
    do {
        ivec2 inside = min(at, box.zw - 1);
        int byte = first + inside.x * height + inside.y;
        uint level = element(texelFetch(source, byte >> 4), byte & 15, 1u).x;
        paint(at, box, mix(colour, ink, float(level) / 255.0));
    } while (advance(at, left, box));
}

void paintShape(int texel, ivec4 box, vec4 colour) {
    vec4 place = fieldAt(texel);
    uvec4 rest = texelFetch(table, texel + 1);
    float kind = uintBitsToFloat(rest.x), radius = uintBitsToFloat(rest.y);
    if (kind == OUTLINE) paintOutline(box, colour, place, radius);
    else if (kind == LINE) paintLine(box, colour, place, radius);
    else paintLabel(box, colour, ivec3(place.xy, place.w - place.y), int(rest.z));
}
