// The start of every shader on a software renderer.

// llvmpipe pays for each component that it stores, whatever its width, so wide ones are cheaper.
#if WIDE_STORES && defined(GL_ARB_gpu_shader_int64)
#extension GL_ARB_gpu_shader_int64 : require
#define STORES_64_BITS 1
#else
#define STORES_64_BITS 0
#endif

// Inside a branch or a loop, llvmpipe reads a uniform again for each SIMD lane. So each uniform's
// declaration is rewritten to this, which copies it once at the start. The factor is always 1, but
// the compiler cannot know that, so it cannot move the read back to where the value is used.
#define HIDDEN_ONE int(min(gl_NumWorkGroups.z, 1u))
#define SETTING(type, name) uniform type name##_; type name = name##_ * HIDDEN_ONE

// LLVM moves the arithmetic before a store into the store's loop over SIMD lanes, and so does it
// eight times. This changes no value, but LLVM cannot move anything past it.
#define KEPT_IN_VECTORS(words) max(words, uint(HIDDEN_ONE - 1))
