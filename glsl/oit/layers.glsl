// Blending sorted fragments front to back, and finishing a pixel.
#include "common/loop_canary.glsl"
#include "oit/record.glsl"
#include "oit/screen.glsl"
#include "oit/status.glsl"

uniform bool u_has_opaque;  // otherwise the opaque picture is not even cleared
uniform vec3 u_background;
uniform bool u_auditing;
layout(rgba32ui) writeonly uniform uimage2D u_audit;

struct Layers {
    vec3 light;
    float transmittance;
    uvec2 order_hash;  // of places and of colours, each weighted by its rank
};

const Layers NO_LAYERS = Layers(vec3(0.0), 1.0, uvec2(0u));

void add_behind(inout Layers layers, Record key, int rank) {
    vec4 colour = colour_of(key);
    float weight = layers.transmittance * colour.a;
    layers.light += colour.rgb * weight;
    layers.transmittance -= weight;
    layers.order_hash += digest_of(key) * uint(2 * rank + 1);
}

void add_behind(inout Layers layers, Layers behind) {
    layers.light += behind.light * layers.transmittance;
    layers.transmittance *= behind.transmittance;
    layers.order_hash += behind.order_hash;
}

// The pixel's sRGB colour. `count` is how many fragments it had, blended or not.
vec4 finish_pixel(ivec2 pixel, Layers layers, int count) {
    if (u_auditing) imageStore(u_audit, pixel, uvec4(count, layers.order_hash, 0u));
    vec3 behind = u_background;
    if (u_has_opaque) behind = opaque_light(pixel);
    return screen_colour(layers.light + behind * layers.transmittance);
}

// Every resolve ends with this.
void report_cut_loops() {
    if (loops_were_cut_short()) atomicOr(status.cut_short, 1u);
}
