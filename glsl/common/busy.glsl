// Work of any length, for comparing the driver's timer with the wall clock, and one stage with another.

uniform int u_steps;

vec4 keep_busy(vec2 seed) {
    vec4 value = seed.xyyx;
    for (int i = 0; i < u_steps; i++) value = fract(value * value.yzwx + 0.37);
    return value;
}
