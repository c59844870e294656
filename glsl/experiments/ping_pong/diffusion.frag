#version 110
// Each cell becomes the mean of itself and its four neighbours.
#include "experiments/ping_pong/cells.glsl"

void main() {
    result = (CELL(0, 0) + CELL(-1, 0) + CELL(1, 0) + CELL(0, -1) + CELL(0, 1)) * 0.2;
}
