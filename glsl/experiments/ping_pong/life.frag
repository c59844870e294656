#version 110
// Conway's Life, with a board in each channel.
#include "experiments/ping_pong/cells.glsl"

void main() {
    vec4 around = CELL(-1, -1) + CELL(0, -1) + CELL(1, -1) + CELL(-1, 0) + CELL(1, 0) + CELL(-1, 1) + CELL(0, 1)
        + CELL(1, 1);
    result = step(2.5, around + CELL(0, 0)) * (1.0 - step(3.5, around));
}
