// What the pipeline would get as uniforms, for each transparent part. Mirrored by `Entry` in surfaces/listed.rs.

struct Part {
    uvec4 look;  // opacity and cutoff as bits; the flags below, and the blend mode above them; a byte for each of its maps
    vec4 colour;
    vec3 emissive;
    int corners;
    vec2 half_stroke;
    uint first_slot;  // among the transparent triangles
    uint first_triangle;  // among all
    mat3x2 mask_from_uv;
    mat3x2 glow_from_uv;
};

const uint IS_LIT = 1u, ALPHA_VARIES = 2u, IS_COPLANAR = 4u, IS_CULLED = 8u;

layout(std430) readonly restrict buffer Parts { Part parts[]; };
