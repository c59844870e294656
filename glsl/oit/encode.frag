#version 330
// The opaque picture, with whatever has been blended into it.
#include "oit/screen.glsl"

out vec4 level;

void main() {
    level = screen_colour(opaque_light(ivec2(gl_FragCoord.xy)));
}
