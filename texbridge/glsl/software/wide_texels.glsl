// llvmpipe stores each component of a vector by itself, so two 64-bit halves take half the time
// of four words.
#if STORES_64_BITS
#define Texel u64vec2
#define toTexel(words) u64vec2(packUint2x32(words.xy), packUint2x32(words.zw))
#endif
