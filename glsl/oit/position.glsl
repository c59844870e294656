// Where a fragment lies in the scene.
#include "oit/surface.glsl"

#if ORDER_BITS == 0
uniform mat4 u_scene_from_depth;
uniform vec2 u_clip_a_pixel;
uniform bool u_rays_diverge;
#endif

vec3 fragment_position() {
    vec2 clip = (place_in_picture() * u_clip_a_pixel - 1.0) * (u_rays_diverge ? v_depth : 1.0);
    return (u_scene_from_depth * vec4(clip, v_depth, 1.0)).xyz;
}

// How far that is from its neighbours' along any axis. It takes derivatives, so ask before any `discard`.
float pixel_span(vec3 position) {
    vec3 spans = max(abs(dFdx(position)), abs(dFdy(position)));
    return max(max(spans.x, spans.y), spans.z);
}
