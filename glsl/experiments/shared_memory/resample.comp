#version 430
// Samples each row of the source at that row's coordinates, with linear interpolation. A workgroup takes a run of
// consecutive samples of one row, in rounds of one sample a thread.

layout(local_size_x = WORKGROUP) in;

uniform uvec2 u_source_size;
uniform uint u_samples;  // in a row
uniform uint u_run;

layout(std430) readonly buffer Coordinates { float coordinates[]; };
layout(std430) writeonly buffer Results { float results[]; };

#if TEXTURE || FETCH
uniform sampler2D u_source;
#else
layout(std430) readonly buffer Source { float source[]; };
#endif

#if CACHE
#include "experiments/shared_memory/page_cache.glsl"

#if COUNTING
// Only in runs that are not timed. Barring some threads from asking changes who wins.
uniform uvec2 u_asking_threads;  // the first and the end
layout(std430) buffer Counts { uint counts[3]; };
uvec3 own_counts = uvec3(0u);  // hits, fills and fallbacks
#define MAY_ASK (gl_LocalInvocationIndex >= u_asking_threads.x && gl_LocalInvocationIndex < u_asking_threads.y)
#else
#define MAY_ASK true
#endif

// The two floats are looked up separately, since they may lie in two pages, and those may even share a slot.
vec2 read_through_cache(uvec2 indices, bool wanted) {
    float left = 0.0, right = 0.0;
    bool has_left = !wanted || look(indices.x, left);
    bool has_right = !wanted || look(indices.y, right);
    bool hit = has_left && has_right;
    if (!has_left && MAY_ASK) request(indices.x);
    if (!has_right && MAY_ASK) request(indices.y);
    fill();
    if (!has_left) has_left = look(indices.x, left);
    if (!has_right) has_right = look(indices.y, right);
    if (!has_left) left = source[indices.x];
    if (!has_right) right = source[indices.y];
#if COUNTING
    if (wanted) own_counts += uvec3(hit, !hit && has_left && has_right, !has_left || !has_right);
#endif
    return vec2(left, right);
}
#endif

float sample_at(float coordinate, uint row, bool wanted) {
#if TEXTURE
    return textureLod(u_source, (vec2(coordinate, row) + 0.5) / vec2(u_source_size), 0.0).r;
#else
    uvec2 columns = min(uvec2(coordinate) + uvec2(0u, 1u), uvec2(u_source_size.x - 1u));
    uvec2 indices = columns + row * u_source_size.x;
#if FETCH
    vec2 pair = vec2(texelFetch(u_source, ivec2(columns.x, row), 0).r, texelFetch(u_source, ivec2(columns.y, row), 0).r);
#elif CACHE
    vec2 pair = read_through_cache(indices, wanted);
#else
    vec2 pair = vec2(source[indices.x], source[indices.y]);
#endif
    return mix(pair.x, pair.y, coordinate - float(columns.x));
#endif
}

void main() {
#if CACHE
    empty_cache();
#endif
    uint row = gl_WorkGroupID.y, start = gl_WorkGroupID.x * u_run, end = min(start + u_run, u_samples);
    // The loop is the same for the whole workgroup, as barriers demand, so threads past the end go through it too.
    for (uint first = start; first < end; first += uint(WORKGROUP)) {
        uint own = first + gl_LocalInvocationIndex;
        uint place = row * u_samples + min(own, end - 1u);
        float result = sample_at(coordinates[place], row, own < end);
        if (own < end) results[place] = result;
    }
#if COUNTING
    for (int kind = 0; kind < 3; kind++) atomicAdd(counts[kind], own_counts[kind]);
#endif
}
