// A texture, an array texture, or several textures with one for each output item.
layout(binding = SOURCE_UNIT) uniform SOURCE_SAMPLER sources[SOURCE_TEXTURES];

#if SOURCE_TEXTURES > 1
#define source sources[gl_WorkGroupID.z]
#else
#define source sources[0]
#endif

Pixel readPixel(ivec2 at) {
    ivec3 texel = ivec3(at.x, storedRow(at.y), layer);
#if SOURCE_SRGB
    // texelFetch always decodes sRGB. A lookup obeys our sampler object, which skips the decoding.
    vec3 centre = vec3((vec2(texel.xy) + 0.5) / vec2(sourceSize), texel.z);
    return Pixel(textureLod(source, centre.SOURCE_COORDINATES, 0.0));
#else
    return Pixel(texelFetch(source, texel.SOURCE_COORDINATES, 0));
#endif
}
