// Each pixel's layers, nearest first. An empty one has nearness zero.
#include "oit/slots.glsl"

layout(std430) coherent buffer Nearnesses { uint nearnesses[]; };
// Premultiplied, in 16 bits a channel.
layout(std430) coherent buffer Colours { uvec2 colours[]; };

uvec2 packed_colour(vec4 colour) {
    return uvec2(packUnorm2x16(colour.rg), packUnorm2x16(colour.ba));
}

vec4 unpacked_colour(uvec2 words) {
    return vec4(unpackUnorm2x16(words.x), unpackUnorm2x16(words.y));
}

vec4 over(vec4 front, vec4 back) {
    return front + (1.0 - front.a) * back;
}
