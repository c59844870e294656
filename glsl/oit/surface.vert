#version 330
// Every pass that draws the scene uses this, so that all of them rasterise the same fragments at the same depths.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 colour;

uniform mat4 u_clip_from_scene;
uniform mat3 u_view_rotation;
uniform vec4 u_depth_plane;
uniform vec2 u_slope_from_clip;  // zero for an orthographic camera
uniform vec4 u_colour;
uniform bool u_is_marked;  // the part's colour replaces the vertices'

#if VITRO_STROKES
uniform int u_corners;  // 1 for points, 2 for lines and 3 for triangles
uniform vec2 u_half_stroke;  // in clip space
flat out float v_level_depth;  // of a point, or of a line whose ends have one depth; otherwise 0

// A line that passes the eye ends just in front of it, or its ribbon would twist there.
vec3 cut_position() {
    const float NEAREST = 1e-5;
    float w = (u_clip_from_scene * vec4(position, 1.0)).w, share = (NEAREST - w) / (u_clip_from_scene * vec4(normal, 0.0)).w;
    float inwards = (gl_VertexID & 1) == 0 ? share : -share;
    return u_corners == 2 && w < NEAREST && inwards > 0.0 && inwards < 1.0 ? position + share * normal : position;
}

// A point or a line is four vertices, which this spreads into a square or a ribbon. A line's `normal` leads along it.
vec2 spread(vec4 clip) {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1 & 1) * 2.0 - 1.0;
    if (u_corners != 2) return u_corners == 1 ? corner : vec2(0.0);
    vec4 tangent = u_clip_from_scene * vec4(normal, 0.0);
    vec2 along = (tangent.xy * clip.w - clip.xy * tangent.w) / u_half_stroke;
    return vec2(-along.y, along.x) * corner.y * inversesqrt(max(dot(along, along), 1e-36));
}
#endif

invariant gl_Position;
invariant out float v_depth;
out vec2 v_uv;
#if PIXEL_SAMPLES > 1
invariant centroid out float v_depth_within;
centroid out vec3 v_normal;
centroid out vec4 v_colour;
#else
out vec3 v_normal;
out vec4 v_colour;
#endif

void main() {
#if VITRO_STROKES
    vec4 place = vec4(cut_position(), 1.0);
#else
    vec4 place = vec4(position, 1.0);
#endif
    gl_Position = u_clip_from_scene * place;
    v_depth = dot(u_depth_plane, place);
#if PIXEL_SAMPLES > 1
    v_depth_within = v_depth;
#endif
    v_uv = uv;
    v_colour = (u_is_marked ? vec4(1.0, 1.0, 1.0, colour.a) : colour) * u_colour;

    // Turn the normal by the rotation that takes the direction to the eye onto +z. Shading then needs no second vector.
    vec3 to_eye = normalize(vec3(-gl_Position.xy * u_slope_from_clip, max(abs(gl_Position.w), 1e-18)));
    vec3 n = u_view_rotation * normal;
#if VITRO_STROKES
    gl_Position.xy += spread(gl_Position) * u_half_stroke * gl_Position.w;
    v_level_depth = u_corners == 1 || u_corners == 2 && dot(u_depth_plane.xyz, normal) == 0.0 ? v_depth : 0.0;
    // A line is lit as a thin tube is where it faces the eye.
    if (u_corners == 2) {
        vec3 tangent = n / max(abs(n.x) + abs(n.y) + abs(n.z), 1e-37);
        n = to_eye * dot(tangent, tangent) - tangent * dot(tangent, to_eye);
    }
#endif
    float facing = dot(n, to_eye);
    v_normal = vec3(n.xy - to_eye.xy * (facing + n.z) / (1.0 + to_eye.z), facing);
}
