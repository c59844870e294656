#version 330
// The layers peeled from the front, over those from the back, over the opaque picture. Alpha holds transmittance.
#include "common/srgb.glsl"

uniform sampler2D u_front;
uniform sampler2D u_back;
uniform sampler2D u_opaque;

out vec4 level;

vec3 over(sampler2D layers, vec3 behind) {
    vec4 blended = texelFetch(layers, ivec2(gl_FragCoord.xy), 0);
    return blended.rgb + blended.a * behind;
}

void main() {
    vec3 light = texelFetch(u_opaque, ivec2(gl_FragCoord.xy), 0).rgb;
#if DUAL
    light = over(u_back, light);
#endif
    level = vec4(srgb_from_linear(over(u_front, light)), 1.0);
}
