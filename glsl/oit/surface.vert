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

invariant gl_Position;
invariant out float v_depth;
out vec3 v_normal;
out vec2 v_uv;
out vec4 v_colour;

void main() {
    gl_Position = u_clip_from_scene * vec4(position, 1.0);
    v_depth = dot(u_depth_plane, vec4(position, 1.0));
    v_uv = uv;
    v_colour = (u_is_marked ? vec4(1.0, 1.0, 1.0, colour.a) : colour) * u_colour;

    // Turn the normal by the rotation that takes the direction to the eye onto +z. Shading then needs no second vector.
    vec3 to_eye = normalize(vec3(-gl_Position.xy * u_slope_from_clip, max(abs(gl_Position.w), 1e-18)));
    vec3 n = u_view_rotation * normal;
    float facing = dot(n, to_eye);
    v_normal = vec3(n.xy - to_eye.xy * (facing + n.z) / (1.0 + to_eye.z), facing);
}
