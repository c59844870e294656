// From the light of a pixel's samples to what the screen takes. Mirrored by `toned` in reference/tone.rs.
#include "common/srgb.glsl"
#include "oit/samples.glsl"

uniform samplerPicture opaque;

#if VITRO_TONE
uniform float u_exposure;
uniform int u_tone_map;
#endif

// Of the opaque surfaces and the background, premultiplied.
vec4 opaque_sample(ivec2 pixel, int i) {
    return texelFetch(opaque, pixel, i);
}

// Each is mapped before the mean is taken, or a bright sample would leave its edge jagged.
vec4 toned_sample(vec4 colour) {
    vec3 light = colour.rgb;
    float alpha = 1.0;
#if VITRO_CLEAR
    alpha = clamp(colour.a, 0.0, 1.0);
#if BLENDING_BITS > 0
    // What only adds light covers nothing, and straight alpha would lose it.
    alpha = max(alpha, min(max(light.r, max(light.g, light.b)), 1.0));
#endif
    light /= max(alpha, 1e-6);
#endif
#if VITRO_TONE
    light = min(light * u_exposure, 1e6);
    if (u_tone_map == 1) light /= 1.0 + light;
    if (u_tone_map == 2) light *= (2.51 * light + 0.03) / (light * (2.43 * light + 0.59) + 0.14);
#endif
#if PIXEL_SAMPLES > 1 || VITRO_CLEAR
    light = min(light, 1.0);
#endif
    return vec4(light * alpha, alpha);
}

// sRGB, with straight alpha.
vec4 level_of_toned(vec4 mean) {
#if VITRO_CLEAR
    return vec4(srgb_from_linear(mean.rgb / max(mean.a, 1e-6)), mean.a);
#else
    return vec4(srgb_from_linear(mean.rgb), 1.0);
#endif
}
