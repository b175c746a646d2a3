// llvmpipe stores each component of a vector by itself, so two 64-bit halves take half the time
// of four words. Include this before any code, since it may enable an extension.
#ifdef GL_ARB_gpu_shader_int64
#extension GL_ARB_gpu_shader_int64 : require
#define Texel u64vec2
#define toTexel(words) u64vec2(packUint2x32(words.xy), packUint2x32(words.zw))
#endif
