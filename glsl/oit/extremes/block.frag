#version 330
// The same for a block of pixels, so that little has to be read back.

uniform sampler2D u_pixels;
uniform int u_side;

out vec4 extremes;

void main() {
    ivec2 first = ivec2(gl_FragCoord.xy) * u_side, last = textureSize(u_pixels, 0) - 1;
    extremes = texelFetch(u_pixels, first, 0);
    for (int i = 1; i < u_side * u_side; i++) {
        extremes = max(extremes, texelFetch(u_pixels, min(first + ivec2(i % u_side, i / u_side), last), 0));
    }
}
