// llvmpipe gathers texels slowly, so one texel holds both neighbouring colours of an opaque
// gradient. A channel has 21 bits. The second colour's last ten bits are in the fourth word.
vec4 between(int below, float share) {
    uvec4 words = texelFetch(table, below);
    ivec3 start = ivec3(words.xyz >> 11);
    ivec3 end = ivec3((words.xyz & 2047u) << 10 | words.www >> uvec3(0, 10, 20) & 1023u);
    return vec4((vec3(start) + vec3(end - start) * share) * (1.0 / 2097151.0), 1.0);
}
