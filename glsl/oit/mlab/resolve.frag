#version 430
// Blends the layers over the opaque picture.
#include "common/srgb.glsl"
#include "oit/mlab/layers.glsl"

uniform sampler2D u_opaque;

out vec4 level;

void main() {
    vec4 blended = vec4(0.0);
    for (int slot = 0; slot < LAYERS; slot++) {
        if (nearnesses[slot_index(slot)] == 0u) break;
        blended = over(blended, unpacked_colour(colours[slot_index(slot)]));
    }
    level = vec4(srgb_from_linear(over(blended, texelFetch(u_opaque, ivec2(gl_FragCoord.xy), 0)).rgb), 1.0);
}
