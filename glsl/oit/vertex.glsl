// What becomes of a vertex, in surface.vert and in binned/setup.comp. Each first declares its inputs and outputs, and the part's values.

uniform mat4 u_clip_from_scene;
uniform mat3 u_view_rotation;
uniform vec4 u_depth_plane;
uniform vec2 u_slope_from_clip;  // zero for an orthographic camera
uniform bool u_is_marked;  // the part's colour replaces the vertices'

#if VITRO_STROKES
// A line that passes the eye ends just in front of it, or its ribbon would twist there.
vec3 cut_position(int number) {
    const float NEAREST = 1e-5;
    float w = (u_clip_from_scene * vec4(position, 1.0)).w, share = (NEAREST - w) / (u_clip_from_scene * vec4(normal, 0.0)).w;
    float inwards = (number & 1) == 0 ? share : -share;
    return u_corners == 2 && w < NEAREST && inwards > 0.0 && inwards < 1.0 ? position + share * normal : position;
}

// A point or a line is four vertices, which this spreads into a square or a ribbon. A line's `normal` leads along it.
vec2 spread(int number, vec4 clip) {
    vec2 corner = vec2(number & 1, number >> 1 & 1) * 2.0 - 1.0;
    if (u_corners != 2) return u_corners == 1 ? corner : vec2(0.0);
    vec4 tangent = u_clip_from_scene * vec4(normal, 0.0);
    vec2 along = (tangent.xy * clip.w - clip.xy * tangent.w) / u_half_stroke;
    return vec2(-along.y, along.x) * corner.y * inversesqrt(max(dot(along, along), 1e-36));
}
#endif

// Fills the outputs, and gives the clip coordinates.
vec4 shade_vertex(int number) {
#if VITRO_STROKES
    vec4 place = vec4(cut_position(number), 1.0);
#else
    vec4 place = vec4(position, 1.0);
#endif
    vec4 clip = u_clip_from_scene * place;
    v_depth = dot(u_depth_plane, place);
#if PIXEL_SAMPLES > 1
    v_depth_within = v_depth;
#endif
    v_uv = uv;
    v_colour = (u_is_marked ? vec4(1.0, 1.0, 1.0, colour.a) : colour) * u_colour;

    // Turn the normal by the rotation that takes the direction to the eye onto +z. Shading then needs no second vector.
    vec3 to_eye = normalize(vec3(-clip.xy * u_slope_from_clip, max(abs(clip.w), 1e-18)));
    vec3 n = u_view_rotation * normal;
#if VITRO_STROKES
    clip.xy += spread(number, clip) * u_half_stroke * clip.w;
    v_level_depth = u_corners == 1 || u_corners == 2 && dot(u_depth_plane.xyz, normal) == 0.0 ? v_depth : 0.0;
    // A line is lit as a thin tube is where it faces the eye.
    if (u_corners == 2) {
        vec3 tangent = n / max(abs(n.x) + abs(n.y) + abs(n.z), 1e-37);
        n = to_eye * dot(tangent, tangent) - tangent * dot(tangent, to_eye);
    }
#endif
    float facing = dot(n, to_eye);
    v_normal = vec3(n.xy - to_eye.xy * (facing + n.z) / (1.0 + to_eye.z), facing);
    return clip;
}
