// REPEAT_n(statements) writes the statements out n times, with `i` a constant from 0 up. GLSL has no portable way to
// demand that a loop be unrolled, and an array stays in registers only while every index into it is a constant.

#define WITH_I(value, BODY) { const int i = value; BODY }
#define REPEAT_2_FROM(first, BODY) WITH_I(first, BODY) WITH_I(first + 1, BODY)
#define REPEAT_4_FROM(first, BODY) REPEAT_2_FROM(first, BODY) REPEAT_2_FROM(first + 2, BODY)
#define REPEAT_8_FROM(first, BODY) REPEAT_4_FROM(first, BODY) REPEAT_4_FROM(first + 4, BODY)
#define REPEAT_16_FROM(first, BODY) REPEAT_8_FROM(first, BODY) REPEAT_8_FROM(first + 8, BODY)

#define REPEAT_2(BODY) REPEAT_2_FROM(0, BODY)
#define REPEAT_4(BODY) REPEAT_4_FROM(0, BODY)
#define REPEAT_8(BODY) REPEAT_8_FROM(0, BODY)
#define REPEAT_16(BODY) REPEAT_16_FROM(0, BODY)
#define REPEAT_32(BODY) REPEAT_16_FROM(0, BODY) REPEAT_16_FROM(16, BODY)
