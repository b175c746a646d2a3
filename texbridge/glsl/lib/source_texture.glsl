// A texture, an array texture, or several textures with one for each output item.
layout(binding = SOURCE_UNIT) uniform SOURCE_SAMPLER sources[SOURCE_TEXTURES];

#if SOURCE_TEXTURES > 1
#define source sources[groupId().z]
#else
#define source sources[0]
#endif

#define storedTexel(at) ivec3(sourceCorner + ivec2(at.x, storedRow(at.y)), layer)

#if PICKS || BASELINE
Wide readWide(ivec2 at) {
    uvec4 words = uvec4(texelFetch(source, storedTexel(at).SOURCE_COORDINATES, 0));
    return wideOf(Words(words, words), SOURCE_KIND, SOURCE_BYTES);
}
#endif

Pixel readPixel(ivec2 at) {
    ivec3 texel = storedTexel(at);
#if BASELINE
    return narrowed(readWide(at), ivec4(0, 1, 2, 3));
#elif SOURCE_SRGB
    // texelFetch always decodes sRGB. A lookup obeys our sampler object, which skips the decoding.
    vec3 centre = vec3((vec2(texel.xy) + 0.5) / vec2(textureSize(source, 0).xy), texel.z);
    return Pixel(textureLod(source, centre.SOURCE_COORDINATES, 0.0));
#else
    return Pixel(texelFetch(source, texel.SOURCE_COORDINATES, 0));
#endif
}
