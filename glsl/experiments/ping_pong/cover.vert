#version 110
#include "experiments/ping_pong/dialect.glsl"

// The texture coordinates of the target's bottom left corner, and from there to its top right.
uniform vec2 u_origin;
uniform vec2 u_extent;

void main() {
    v_place = u_origin + a_corner * u_extent;
    gl_Position = vec4(a_corner * 2.0 - 1.0, 0.0, 1.0);
}
