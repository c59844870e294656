// All that a technique knows of what is drawn: shade(), fragment_alpha(), is_invisible(), fragment_depth() and
// draw_order(). The rest belongs to the geometry, and may change.

// binned/fragments.glsl has its own stand-ins for what the pipeline gives.
#ifndef COMPUTE_STAGE
// Older versions want the qualifier on both sides, and newer ones only on the output.
#if __VERSION__ < 420
#define INVARIANT_INPUT invariant
#else
#define INVARIANT_INPUT
#endif
INVARIANT_INPUT in float v_depth;
in vec2 v_uv;
// The pixel's centre may lie outside a triangle that covers some of its samples.
#if PIXEL_SAMPLES > 1
INVARIANT_INPUT centroid in float v_depth_within;
centroid in vec3 v_normal;
centroid in vec4 v_colour;
uniform vec2 u_steepest;  // how far a depth may be from that within: a share of it, and a length
#else
in vec3 v_normal;
in vec4 v_colour;
#endif

#if VITRO_STROKES
flat in float v_level_depth;
uniform bool u_is_coplanar;
#endif
#if VITRO_GLOW
uniform vec3 u_emissive;
uniform sampler2D u_glow;
uniform mat3 u_glow_from_uv;

vec4 glow_texel() {
    return texture(u_glow, (u_glow_from_uv * vec3(v_uv, 1.0)).xy);
}
#endif
#if BLENDING_BITS > 0
uniform uint u_blend;
#endif

uniform sampler2D u_texture;
uniform bool u_textured;
uniform sampler2D u_mask;  // opacity that is mapped otherwise than the colour
uniform mat3 u_mask_from_uv;
uniform bool u_masked;
uniform bool u_lit;
uniform bool u_alpha_varies;  // vertices or the texture carry alpha
uniform float u_opacity;
uniform float u_cutoff;  // of a cut-out material; negative for any other
uniform int u_first_triangle;

vec4 colour_texel() {
    return texture(u_texture, v_uv);
}

vec4 mask_texel() {
    return texture(u_mask, (u_mask_from_uv * vec3(v_uv, 1.0)).xy);
}

// What is drawn later has a greater number.
uint draw_order() {
    return uint(u_first_triangle + gl_PrimitiveID);
}

uniform float u_first_row = 0.0;  // of the band that is being drawn

vec2 place_in_picture() {
    return gl_FragCoord.xy + vec2(0.0, u_first_row);
}
#endif

#if VITRO_LIGHTS
#include "oit/lights.glsl"
#endif

const float ALPHA_STEPS = 4080.0;  // 16 x 255, so that 8-bit alpha is stored exactly

vec4 base_colour() {
    vec4 base = v_colour;
    if (u_textured) base *= colour_texel();
    return base;
}

float alpha_of(float base_alpha) {
    if (!u_alpha_varies) return u_opacity;
    float opacity = u_opacity;
    if (u_masked) opacity *= mask_texel().a;
    return opacity * (u_cutoff >= 0.0 ? step(u_cutoff, base_alpha) : min(base_alpha, 1.0));
}

// The alpha of shade(), for a pass that needs no lighting.
float fragment_alpha() {
    return alpha_of(base_colour().a);
}

#if ORDER_BITS > 0
uniform sampler2D u_planes;  // for each triangle, the plane that it shares with others, or zero
uniform mat4 u_scene_from_depth;  // from clip x, clip y and depth
uniform vec2 u_clip_a_pixel;
uniform bool u_rays_diverge;

#if __VERSION__ >= 400
#define ALIKE_IN_EVERY_SHADER precise
#else
#define ALIKE_IN_EVERY_SHADER
#endif
#endif

// At the pixel's centre, where all its fragments can be compared, unless that is far off a triangle seen edge on.
#if PIXEL_SAMPLES > 1
#define FARTHEST_OFF min(u_steepest.x * v_depth_within + u_steepest.y, 0.5 * v_depth_within)
#define INTERPOLATED_DEPTH (abs(v_depth - v_depth_within) < FARTHEST_OFF ? v_depth : v_depth_within)
#else
#define INTERPOLATED_DEPTH v_depth
#endif

// Along the view, and positive. Interpolation rounds differently in each triangle, so surfaces that lie in one plane
// take the plane's own depth at the pixel, and tie exactly.
float fragment_depth() {
#if ORDER_BITS > 0
#if VITRO_STROKES
    if (!u_is_coplanar) return v_level_depth > 0.0 ? v_level_depth : INTERPOLATED_DEPTH;
#endif
    vec4 plane = texelFetch(u_planes, ivec2(draw_order() & 8191u, draw_order() >> 13), 0);
    if (plane.xyz == vec3(0.0)) return INTERPOLATED_DEPTH;
    ALIKE_IN_EVERY_SHADER vec4 seen = plane * u_scene_from_depth;
    ALIKE_IN_EVERY_SHADER vec2 slopes = seen.xy * (place_in_picture() * u_clip_a_pixel - 1.0);
    ALIKE_IN_EVERY_SHADER float across = slopes.x + slopes.y;
    ALIKE_IN_EVERY_SHADER float depth = u_rays_diverge ? -seen.w / (across + seen.z) : -(seen.w + across) / seen.z;
    // Edge on, the pixel's centre can meet the plane far outside the triangle.
    if (abs(depth - v_depth) < 0.01 * v_depth) return depth;
#endif
    return INTERPOLATED_DEPTH;
}

bool is_invisible(float alpha) {
    return !(alpha >= 0.5 / ALPHA_STEPS);
}

vec3 normal_towards_eye() {
    float scale = inversesqrt(max(dot(v_normal, v_normal), 1e-20));
    return v_normal * (v_normal.z < 0.0 ? -scale : scale);
}

// Two-sided: sky and floor, a key light from the upper left, its highlight, and a rim that shows outlines.
vec3 lit(vec3 albedo) {
    const vec3 TO_KEY_LIGHT = normalize(vec3(-0.45, 0.6, 0.66));
    const vec3 HALFWAY = normalize(TO_KEY_LIGHT + vec3(0.0, 0.0, 1.0));
    vec3 n = normal_towards_eye();
    float grazing = 1.0 - n.z;
    float rim = grazing * grazing * grazing;
    float key = max(dot(n, TO_KEY_LIGHT), 0.0);
    float highlight = clamp(dot(n, HALFWAY) * 16.0 - 15.0, 0.0, 1.0);
    highlight *= highlight;
    float diffuse = 0.13 + 0.07 * n.y + key * (0.35 + 0.65 * key) + 1.3 * rim;
    return albedo * diffuse + (0.45 * highlight * highlight + 0.35 * rim);
}

// Linear light, with straight alpha. A fragment that `is_seen` by nothing is spared the further lights.
vec4 shade(bool is_seen) {
    vec4 base = base_colour();
    vec3 light = u_lit ? lit(base.rgb) : base.rgb;
#if VITRO_LIGHTS
    if (u_lit && is_seen) light = 0.5 * light + further_lights(base.rgb, normal_towards_eye());
#endif
    light = clamp(light, 0.0, 1.0);
#if VITRO_GLOW
    light += u_emissive * glow_texel().rgb;
#endif
    return vec4(light, alpha_of(base.a));
}

vec4 shade() {
    return shade(true);
}
