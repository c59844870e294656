// The material and lighting of a fragment, in linear light.

// Older versions want the qualifier on both sides, and newer ones only on the output.
#if __VERSION__ < 420
invariant in float v_depth;
#else
in float v_depth;
#endif
in vec3 v_normal;
in vec2 v_uv;
in vec4 v_colour;

uniform sampler2D u_texture;
uniform bool u_textured;
uniform sampler2D u_mask;  // opacity that is mapped otherwise than the colour
uniform mat3 u_mask_from_uv;
uniform bool u_masked;
uniform bool u_lit;
uniform bool u_alpha_varies;  // vertices or the texture carry alpha
uniform float u_opacity;
uniform float u_cutoff;  // of a cut-out material; negative for any other

const float ALPHA_STEPS = 4080.0;  // 16 x 255, so that 8-bit alpha is stored exactly

vec4 base_colour() {
    vec4 base = v_colour;
    if (u_textured) base *= texture(u_texture, v_uv);
    return base;
}

float alpha_of(float base_alpha) {
    if (!u_alpha_varies) return u_opacity;
    float opacity = u_opacity;
    if (u_masked) opacity *= texture(u_mask, (u_mask_from_uv * vec3(v_uv, 1.0)).xy).a;
    return opacity * (u_cutoff >= 0.0 ? step(u_cutoff, base_alpha) : min(base_alpha, 1.0));
}

bool is_invisible(float alpha) {
    return !(alpha >= 0.5 / ALPHA_STEPS);
}

// Two-sided: sky and floor, a key light from the upper left, its highlight, and a rim that shows outlines.
vec3 lit(vec3 albedo) {
    const vec3 KEY = normalize(vec3(-0.45, 0.6, 0.66));
    const vec3 HALFWAY = normalize(KEY + vec3(0.0, 0.0, 1.0));
    float scale = inversesqrt(max(dot(v_normal, v_normal), 1e-20));
    vec3 n = v_normal * (v_normal.z < 0.0 ? -scale : scale);
    float grazing = 1.0 - n.z;
    float rim = grazing * grazing * grazing;
    float key = max(dot(n, KEY), 0.0);
    float highlight = clamp(dot(n, HALFWAY) * 16.0 - 15.0, 0.0, 1.0);
    highlight *= highlight;
    float diffuse = 0.13 + 0.07 * n.y + key * (0.35 + 0.65 * key) + 1.3 * rim;
    return albedo * diffuse + (0.45 * highlight * highlight + 0.35 * rim);
}

// Straight alpha.
vec4 shade() {
    vec4 base = base_colour();
    return vec4(clamp(u_lit ? lit(base.rgb) : base.rgb, 0.0, 1.0), alpha_of(base.a));
}
