#version 110
#include "experiments/ping_pong/dialect.glsl"

uniform float u_value;

void main() {
    result = vec4(u_value);
}
