#version 330
// Transparent surfaces under plain blending.
#include "oit/blend.glsl"

void main() {
    vec4 colour = shade();
    if (is_invisible(colour.a)) discard;
    blend_in(colour);
}
