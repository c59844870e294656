#version 330
// Opaque surfaces.
#include "oit/surface.glsl"

out vec4 colour;

void main() {
    colour = shade();
    if (is_invisible(colour.a)) discard;
}
