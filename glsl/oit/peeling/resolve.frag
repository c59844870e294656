#version 330
// The layers peeled from the front, over those from the back, over the opaque picture. Alpha holds transmittance.
#include "oit/screen.glsl"

uniform sampler2D u_front;
uniform sampler2D u_back;

out vec4 level;

vec3 over(sampler2D layers, vec3 behind) {
    vec4 blended = texelFetch(layers, ivec2(gl_FragCoord.xy), 0);
    return blended.rgb + blended.a * behind;
}

void main() {
    vec3 light = opaque_light(ivec2(gl_FragCoord.xy));
#if DUAL
    light = over(u_back, light);
#endif
    level = screen_colour(over(u_front, light));
}
