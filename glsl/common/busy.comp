#version 430
#include "common/busy.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba8) writeonly uniform image2D u_result;

void main() {
    imageStore(u_result, ivec2(gl_GlobalInvocationID), keep_busy(vec2(gl_GlobalInvocationID) + 0.5));
}
