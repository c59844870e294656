#version 330
#include "common/busy.glsl"

out vec4 result;

void main() {
    result = keep_busy(gl_FragCoord.xy);
}
