#version 330
// With additive blending, counts the transparent fragments of each pixel.
#include "oit/surface.glsl"

out vec4 count;

void main() {
    count = vec4(1.0);
    if (u_alpha_varies && is_invisible(fragment_alpha())) count = vec4(0.0);
}
