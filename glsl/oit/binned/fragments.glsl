// Makes a triangle's fragment at a pixel. It stands in for the pipeline, so that oit/surface.glsl shades as it does there.
#include "common/unroll.glsl"
#include "oit/binned/parts.glsl"
#include "oit/binned/triangles.glsl"
#include "oit/queue.glsl"

// Mesa warns of any that has no value to start with.
float v_depth = 0.0, v_level_depth = 0.0;
vec3 v_normal = vec3(0.0);
vec4 v_colour = vec4(0.0);
vec2 v_uv = vec2(0.0);
mat2 uv_slopes = mat2(0.0);  // across and up

uint own_part = 0u, own_triangle = 0u;
uvec4 own_look = uvec4(0u);
ivec2 own_place = ivec2(0);

#define u_opacity uintBitsToFloat(own_look.x)
#define u_cutoff uintBitsToFloat(own_look.y)
#define u_lit ((own_look.z & IS_LIT) != 0u)
#define u_alpha_varies ((own_look.z & ALPHA_VARIES) != 0u)
#define u_is_coplanar ((own_look.z & IS_COPLANAR) != 0u)
#define u_blend (own_look.z >> 8)
#define u_emissive parts[own_part].emissive
#define u_textured true
#define u_masked true

// A sampler's index may not differ between lanes. A part that lacks the map has a number past all, and gets white.
#define SAMPLE(maps, count, nth, from_uv) { \
    int map = int(bitfieldExtract(own_look.w, 8 * nth, 8)); \
    mat3x2 moved = from_uv; \
    vec2 uv = moved * vec3(v_uv, 1.0); \
    mat2 slopes = mat2(moved) * uv_slopes; \
    REPEAT_32(if (i < count && map == i) texel = textureGrad(maps[i < count ? i : 0], uv, slopes[0], slopes[1]);) \
}

#if COLOUR_MAPS > 0
uniform sampler2D u_colour_maps[COLOUR_MAPS];
#endif
#if MASK_MAPS > 0
uniform sampler2D u_mask_maps[MASK_MAPS];
#endif
#if GLOW_MAPS > 0
uniform sampler2D u_glow_maps[GLOW_MAPS];
#endif

vec4 colour_texel() {
    vec4 texel = vec4(1.0);
#if COLOUR_MAPS > 0
    SAMPLE(u_colour_maps, COLOUR_MAPS, 0, mat3x2(1.0))
#endif
    return texel;
}

vec4 mask_texel() {
    vec4 texel = vec4(1.0);
#if MASK_MAPS > 0
    SAMPLE(u_mask_maps, MASK_MAPS, 1, parts[own_part].mask_from_uv)
#endif
    return texel;
}

vec4 glow_texel() {
    vec4 texel = vec4(1.0);
#if GLOW_MAPS > 0
    SAMPLE(u_glow_maps, GLOW_MAPS, 2, parts[own_part].glow_from_uv)
#endif
    return texel;
}

uint draw_order() {
    return own_triangle;
}

vec2 place_in_picture() {
    return vec2(own_place) + 0.5;
}

#include "oit/capture.glsl"

Record record_at(uint slot, ivec2 pixel) {
    uint at = slot * CORNER_WORDS;
    mat3x4 planes = mat3x4(FLOATS_AT(at), FLOATS_AT(at + 1u), FLOATS_AT(at + 2u));
    uvec4 first = corners[at + 3u], second = corners[at + 4u], third = corners[at + 5u];
    v_colour = FLOATS_AT(at + 6u);
    ivec2 origin = unpack_pair(first.w);
    vec2 shares = shares_within(planes, pixel - origin);
    own_place = pixel;
    own_part = second.w & ~HAS_ONE_COLOUR;
    own_triangle = third.w;
    own_look = parts[own_part].look;
    v_depth = depth_by(planes, shares);
    v_normal = BETWEEN(uintBitsToFloat(first.xyz), uintBitsToFloat(second.xyz), uintBitsToFloat(third.xyz), shares);
    if (second.w < HAS_ONE_COLOUR) v_colour = BETWEEN(v_colour, FLOATS_AT(at + 7u), FLOATS_AT(at + 8u), shares);
#if HAS_EXTRAS
    vec4 uvs = FLOATS_AT(at + 9u), rest = FLOATS_AT(at + 10u);
    v_uv = BETWEEN(uvs.xy, uvs.zw, rest.xy, shares);
    v_level_depth = rest.z;
    // The hardware chooses mipmaps by the differences within each square of four pixels.
    ivec2 square = (pixel & ~1) - origin;
    vec2 there = shares_at(planes, square);
    uv_slopes = mat2(uvs.zw, rest.xy) * mat2(shares_at(planes, square + ivec2(1, 0)) - there, shares_at(planes, square + ivec2(0, 1)) - there);
#endif
    vec4 colour = shade();
    return is_invisible(colour.a) ? NO_RECORD : record_of(colour);
}
