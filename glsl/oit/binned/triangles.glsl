// What setup.comp leaves of each transparent triangle, in words of four. binned.rs sizes the buffers by these counts.

#ifndef TRIANGLE_ACCESS
#define TRIANGLE_ACCESS readonly
#endif

// For its coverage.
//   0 to 2  an edge: pixel (x, y) is within if a x + b y + c >= 0. They are a, b, the low 32 bits of c, and c as a float
//   3       the first pixel of its box and the end, as pairs; whether the near plane cuts it, and whether it may be a decal
layout(std430) TRIANGLE_ACCESS restrict buffer Outlines { uvec4 outlines[]; };
const uint OUTLINE_WORDS = 4u, IS_CUT = 1u, IS_DECAL = 2u;

// For its fragments. A value is that of the first corner, and then how the other two differ from it.
//   0 to 2  planes over the pixels from its origin: the sum of the corners' weights, and those of the two; then depth
//   3 to 5  the normal; then the origin as a pair, its part with HAS_ONE_COLOUR, and its number in the scene
//   6 to 8  colour
//   9, 10   only with maps or strokes: texture coordinates, and the level depth
layout(std430) TRIANGLE_ACCESS restrict buffer Corners { uvec4 corners[]; };
#define HAS_EXTRAS (COLOUR_MAPS + MASK_MAPS + GLOW_MAPS + VITRO_STROKES > 0)
const uint CORNER_WORDS = HAS_EXTRAS ? 11u : 9u;
const uint HAS_ONE_COLOUR = 1u << 31;

#define FLOATS_AT(place) uintBitsToFloat(corners[place])
#define BETWEEN(first, second, third, shares) ((first) + (second) * (shares).x + (third) * (shares).y)

// The second and third corners' shares, corrected for perspective.
vec2 shares_at(mat3x4 planes, ivec2 from_origin) {
    vec3 weights = vec4(from_origin, 1.0, 0.0) * planes;
    return weights.yz / weights.x;
}

// A sliver's shares are not precise.
vec2 shares_within(mat3x4 planes, ivec2 from_origin) {
    return clamp(shares_at(planes, from_origin), 0.0, 1.0);
}

float depth_by(mat3x4 planes, vec2 shares) {
    return BETWEEN(planes[0].w, planes[1].w, planes[2].w, shares);
}
