// The units of lib/sink_quads.glsl, with 64-bit components where they divide a stretch.
#if STORES_64_BITS && STRETCH_WORDS % 2 == 0
#if STRETCH_WORDS % 8 == 0
#define UNIT_WORDS 8
#define Unit u64vec4
#elif STRETCH_WORDS % 4 == 0
#define UNIT_WORDS 4
#define Unit u64vec2
#else
#define UNIT_WORDS 2
#define Unit uint64_t
#endif

// A constructor takes only as many components as it needs.
Unit toUnit(Words w) {
    return Unit(u64vec4(packUint2x32(w.low.xy), packUint2x32(w.low.zw),
                        packUint2x32(w.high.xy), packUint2x32(w.high.zw)));
}

Words fromUnit(Unit unit) {
#if UNIT_WORDS == 4
    u64vec4 u = unit.xyxy;
#else
    u64vec4 u = u64vec4(unit);
#endif
    return Words(uvec4(unpackUint2x32(u.x), unpackUint2x32(u.y)),
                 uvec4(unpackUint2x32(u.z), unpackUint2x32(u.w)));
}
#endif
