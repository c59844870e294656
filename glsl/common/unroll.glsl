// Repeats a macro with constant indices. GLSL has no portable way to demand that a loop be unrolled, and an array
// stays in registers only while every index into it is a constant.

#define REPEAT_4_FROM(STEP, i) STEP((i)) STEP((i + 1)) STEP((i + 2)) STEP((i + 3))
#define REPEAT_8_FROM(STEP, i) REPEAT_4_FROM(STEP, i) REPEAT_4_FROM(STEP, i + 4)
#define REPEAT_16_FROM(STEP, i) REPEAT_8_FROM(STEP, i) REPEAT_8_FROM(STEP, i + 8)

#define REPEAT_2(STEP) STEP(0) STEP(1)
#define REPEAT_4(STEP) REPEAT_4_FROM(STEP, 0)
#define REPEAT_8(STEP) REPEAT_8_FROM(STEP, 0)
#define REPEAT_16(STEP) REPEAT_16_FROM(STEP, 0)
#define REPEAT_32(STEP) REPEAT_16_FROM(STEP, 0) REPEAT_16_FROM(STEP, 16)
