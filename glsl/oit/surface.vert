#version 330
// Every pass that draws the scene uses this, so that all of them rasterise the same fragments at the same depths.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) in vec4 colour;

invariant gl_Position;
invariant out float v_depth;
out vec2 v_uv;
#if PIXEL_SAMPLES > 1
invariant centroid out float v_depth_within;
centroid out vec3 v_normal;
centroid out vec4 v_colour;
#else
out vec3 v_normal;
out vec4 v_colour;
#endif
#if VITRO_STROKES
flat out float v_level_depth;  // of a point, or of a line whose ends have one depth; otherwise 0
#endif

uniform vec4 u_colour;
uniform int u_corners;  // 1 for points, 2 for lines and 3 for triangles
uniform vec2 u_half_stroke;  // in clip space

#include "oit/vertex.glsl"

void main() {
    gl_Position = shade_vertex(gl_VertexID);
}
