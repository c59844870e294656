#version 330
// For a fragment shader that comes alone: one triangle that covers the target. Each input that the fragment shader
// declares runs from 0 to 1 across the target.

OUTPUTS

#if __VERSION__ == 100
attribute vec2 vitro_vertex;
#else
#define vitro_vertex vec2(gl_VertexID == 1 ? 2.0 : 0.0, gl_VertexID == 2 ? 2.0 : 0.0)
#endif

void main() {
    vec4 vitro_place = vec4(vitro_vertex, 0.0, 1.0);
    gl_Position = vec4(vitro_place.xy * 2.0 - 1.0, 0.0, 1.0);
    ASSIGNMENTS
}
