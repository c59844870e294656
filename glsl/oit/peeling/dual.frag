#version 330
// Takes the two layers at the ends of the last pass's depth range, and finds the range of what lies between them.
// Blending keeps each channel's maximum, so the range is stored as the nearest depth and minus the farthest.
#include "oit/surface.glsl"

uniform sampler2D u_last_range;
uniform bool u_is_first;

layout(location = 0) out vec4 range;
layout(location = 1) out vec4 front;
layout(location = 2) out vec4 back;

void main() {
    float z = gl_FragCoord.z;
    vec2 last = u_is_first ? vec2(2.0) : texelFetch(u_last_range, ivec2(gl_FragCoord.xy), 0).rg;
    bool is_front = z == last.x;
    bool is_back = !is_front && -z == last.y;
    vec4 colour = shade(is_front || is_back);
    if (z > last.x || -z > last.y || is_invisible(colour.a)) discard;
    vec4 layer = vec4(colour.rgb * colour.a, colour.a);
    range = is_front || is_back ? vec4(-2.0) : vec4(z, -z, 0.0, 0.0);
    front = is_front ? layer : vec4(0.0);
    back = is_back ? layer : vec4(0.0);
}
