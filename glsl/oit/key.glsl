// A stored fragment: 64 bits that are also its sort key. From the top:
//   28 nearness | 12 alpha | 8 blue | 8 green | 8 red (sRGB)
// Greater is nearer, and equal depths are ordered by alpha and colour, never by when they arrived.
// Zero sorts last and is invisible, so it serves as padding.
#include "common/srgb.glsl"

const uvec2 NO_KEY = uvec2(0u);

bool nearer(uvec2 a, uvec2 b) {
    return a.x > b.x || (a.x == b.x && a.y > b.y);
}

vec4 colour_of(uvec2 key) {
    uint alpha = (key.x & 15u) << 8 | key.y >> 24;
    return vec4(linear_from_srgb(unpackUnorm4x8(key.y).rgb), float(alpha) / 4080.0);
}
