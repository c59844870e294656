// Blending sorted fragments front to back, and finishing a pixel.
#include "common/loop_canary.glsl"
#include "oit/modes.glsl"
#include "oit/picture.glsl"
#include "oit/record.glsl"
#include "oit/status.glsl"

uniform bool u_has_opaque;  // otherwise the opaque picture is not even cleared
uniform vec3 u_background;
uniform bool u_auditing;
layout(rgba32ui) writeonly uniform uimage2D u_audit;

#if BLENDING_BITS > 0
#define Transmittance vec3
#else
#define Transmittance float
#endif

// What one sample has so far.
struct Stack {
    vec3 light;
    Transmittance transmittance;
    uvec2 order_hash;  // of all the pixel's places and colours, each weighted by its rank
};

const Stack EMPTY_STACK = Stack(vec3(0.0), Transmittance(1.0), uvec2(0u));

// The same for all of a pixel's. STACK_OF is for EACH_SAMPLE.
#if PIXEL_SAMPLES > 1
struct Layers { Stack stacks[PIXEL_SAMPLES]; };
#define STACK_OF(layers) layers.stacks[i]
#define IS_COVERED_BY(key) ((field_of(key, COVERAGE_AT, COVERAGE_BITS) >> i & 1u) != 0u)
#define NO_LAYERS no_layers()

Layers no_layers() {
    Layers layers;
    EACH_SAMPLE(STACK_OF(layers) = EMPTY_STACK;)
    return layers;
}
#else
#define Layers Stack
#define STACK_OF(layers) layers
#define IS_COVERED_BY(key) true
#define NO_LAYERS EMPTY_STACK
#endif

void blend_behind(inout Stack stack, Record key, vec4 colour) {
#if BLENDING_BITS > 0
    uint mode = field_of(key, BLENDING_AT, BLENDING_BITS);
    stack.light += light_added(colour, mode) * stack.transmittance;
    stack.transmittance *= share_kept(colour, mode);
#else
    float weight = stack.transmittance * colour.a;
    stack.light += colour.rgb * weight;
    stack.transmittance -= weight;
#endif
}

void add_behind(inout Layers layers, Record key, int rank) {
    vec4 colour = colour_of(key);
    uvec2 digest = digest_of(key) * uint(2 * rank + 1);
#ifdef BINNED
    // Its depths are not the rasteriser's to the last bit, and only now is it known which of its fragments are visible.
    digest.x = uint(colour.a > 0.0);
#endif
    EACH_SAMPLE(
        if (IS_COVERED_BY(key)) blend_behind(STACK_OF(layers), key, colour);
        if (i == 0) STACK_OF(layers).order_hash += digest;
    )
}

void add_behind(inout Stack stack, Stack behind) {
    stack.light += behind.light * stack.transmittance;
    stack.transmittance *= behind.transmittance;
    stack.order_hash += behind.order_hash;
}

// Alpha goes by green.
vec4 finish_sample(ivec2 pixel, int i, Stack stack) {
    vec4 behind = vec4(u_background, 1 - VITRO_CLEAR);
    if (u_has_opaque) behind = opaque_sample(pixel, i);
    vec3 through = vec3(stack.transmittance);
    return toned_sample(vec4(stack.light + behind.rgb * through, 1.0 - through.g * (1.0 - behind.a)));
}

// The pixel's sRGB colour. `count` is how many fragments it had, blended or not.
vec4 finish_pixel(ivec2 pixel, Layers layers, int count) {
#ifdef BINNED
    count = int(layers.order_hash.x);
#endif
    WITH_I(0, if (u_auditing) imageStore(u_audit, pixel, uvec4(count, STACK_OF(layers).order_hash, 0u));)
    vec4 sum = vec4(0.0);
    EACH_SAMPLE(sum += finish_sample(pixel, i, STACK_OF(layers));)
    return level_of_toned(sum / float(PIXEL_SAMPLES));
}

// Every resolve ends with this.
void report_cut_loops() {
    if (loops_were_cut_short()) atomicOr(status.cut_short, 1u);
}
