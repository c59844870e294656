#version 330
// Weights each fragment by the share of samples that nothing nearer covers.
#include "oit/average.glsl"
#include "oit/quads.glsl"
#include "oit/surface.glsl"

uniform uint u_frame;

void main() {
    vec4 colour = shade();
    if (is_invisible(colour.a)) discard;
    vec4 quads[QUADS];
    read_quads(quads);
    float visible = 0.0;
    for (int i = 0; i < QUADS; i++) visible += dot(step(quads[i], vec4(gl_FragCoord.z)), vec4(1.0));
    add_to_average(colour, visible / float(QUADS * 4));
    // The transmittance is exact after one frame.
    if (u_frame > 0u) light_and_alpha.a = 0.0;
}
