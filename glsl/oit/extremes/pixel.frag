#version 330
// Blending by the maximum keeps each pixel's farthest depth, and its nearest with the sign turned.
#include "oit/surface.glsl"

out vec4 extremes;

void main() {
    if (is_invisible(fragment_alpha())) discard;
    extremes = fragment_depth() * vec4(1.0, -1.0, 0.0, 0.0);
}
