#version 110
// Follows links through a texture. Each texel holds the next one's column and row, low byte first.
#include "experiments/ping_pong/dialect.glsl"

uniform sampler2D u_starts;
uniform sampler2D u_links;
uniform vec2 u_texel;

void main() {
    vec4 link = texture(u_starts, v_place);
    for (int hop = 0; hop < HOPS; hop++) {
        vec4 bytes = floor(link * 255.0 + 0.5);
        link = texture(u_links, (bytes.xz + bytes.yw * 256.0 + 0.5) * u_texel);
    }
    result = link;
}
