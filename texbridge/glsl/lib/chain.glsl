// The tables of OpenColorIO's generated code, read with float weights. See color/chain.py.
// They lie one after another in the buffer that lookup.glsl's `entry` reads.
struct ChainTable {
    int first;
    ivec3 size;
    bool linear;
};

vec4 tableEntry(ChainTable table, ivec3 at) {
    return entry(table.first + (at.z * table.size.y + at.y) * table.size.x + at.x);
}

// The entry at or before a texture coordinate, and the weight of the next one.
ivec3 entryBefore(ChainTable table, vec3 coordinate, out vec3 weight) {
    vec3 place = coordinate * vec3(table.size) - (table.linear ? 0.5 : 0.0);
    place = min(mix(vec3(0.0), place, greaterThan(place, vec3(0.0))), vec3(table.size - 1));
    ivec3 low = min(ivec3(place), table.size - (table.linear ? 2 : 1));
    weight = place - vec3(low);
    return low;
}

// A curve. A long one is wrapped into rows that overlap by one entry, so rows are never blended.
vec4 sampleTable(ChainTable table, vec2 coordinate) {
    vec3 weight;
    int row = clamp(int(coordinate.y * table.size.y), 0, table.size.y - 1);
    ivec3 at = ivec3(entryBefore(table, coordinate.xxx, weight).x, row, 0);
    vec4 value = tableEntry(table, at);
    return table.linear ? mix(value, tableEntry(table, at + ivec3(1, 0, 0)), weight.x) : value;
}

vec4 sampleTable(ChainTable table, vec3 coordinate) {
    vec3 weight;
    ivec3 low = entryBefore(table, coordinate, weight);
    if (!table.linear) return tableEntry(table, low);
    vec4 edges[4];
    for (int i = 0; i < 4; i++) {
        ivec3 start = low + ivec3(0, i % 2, i / 2);
        ivec3 next = start + ivec3(1, 0, 0);
        edges[i] = mix(tableEntry(table, start), tableEntry(table, next), weight.x);
    }
    return mix(mix(edges[0], edges[1], weight.y), mix(edges[2], edges[3], weight.y), weight.z);
}
