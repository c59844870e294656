// Reads up to four targets that an earlier pass filled, as four floats each. QUADS is how many there are.

uniform sampler2D u_quad_0, u_quad_1, u_quad_2, u_quad_3;

void read_quads(out vec4 quads[QUADS]) {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    quads[0] = texelFetch(u_quad_0, pixel, 0);
#if QUADS > 1
    quads[1] = texelFetch(u_quad_1, pixel, 0);
#endif
#if QUADS > 2
    quads[2] = texelFetch(u_quad_2, pixel, 0);
#endif
#if QUADS > 3
    quads[3] = texelFetch(u_quad_3, pixel, 0);
#endif
}
