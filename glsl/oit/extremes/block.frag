#version 330
// The same for a block of pixels, so that little has to be read back.
#include "oit/samples.glsl"

uniform samplerPicture u_pixels;
uniform ivec2 u_last;
uniform int u_side;

out vec4 extremes;

void main() {
    ivec2 first = ivec2(gl_FragCoord.xy) * u_side;
    extremes = texelFetch(u_pixels, first, 0);
    for (int place = 0; place < u_side * u_side; place++) {
        ivec2 pixel = min(first + ivec2(place % u_side, place / u_side), u_last);
        EACH_SAMPLE(extremes = max(extremes, texelFetch(u_pixels, pixel, i));)
    }
}
