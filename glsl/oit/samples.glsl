// The samples of a pixel. With only one, the third argument of texelFetch is the level, and so 0 too.
#include "common/unroll.glsl"

#if PIXEL_SAMPLES > 1
#define samplerPicture sampler2DMS
#else
#define samplerPicture sampler2D
#endif

// Writes the statements out for each, with `i` as its number.
#if PIXEL_SAMPLES == 8
#define EACH_SAMPLE(BODY) REPEAT_8(BODY)
#elif PIXEL_SAMPLES == 4
#define EACH_SAMPLE(BODY) REPEAT_4(BODY)
#elif PIXEL_SAMPLES == 2
#define EACH_SAMPLE(BODY) REPEAT_2(BODY)
#else
#define EACH_SAMPLE(BODY) WITH_I(0, BODY)
#endif
