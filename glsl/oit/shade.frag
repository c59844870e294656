#version 330
// Opaque surfaces, and transparent ones under plain blending.
#include "oit/surface.glsl"

out vec4 colour;

void main() {
    colour = shade();
    if (is_invisible(colour.a)) discard;
}
