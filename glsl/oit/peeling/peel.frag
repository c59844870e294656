#version 330
// The depth test keeps the nearest fragment that lies behind the last layer. Nearer depths are greater.
#include "oit/surface.glsl"

uniform sampler2D u_last_layer;
uniform sampler2D u_opaque_depth;
uniform bool u_is_first;

out vec4 layer;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    bool is_peeled = !u_is_first && gl_FragCoord.z >= texelFetch(u_last_layer, pixel, 0).r;
    bool is_seen = !(is_peeled || gl_FragCoord.z < texelFetch(u_opaque_depth, pixel, 0).r);
    vec4 colour = shade(is_seen);
    if (!is_seen || is_invisible(colour.a)) discard;
    layer = vec4(colour.rgb * colour.a, colour.a);
}
