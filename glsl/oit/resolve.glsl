// The `main` of a resolve for any number of samples and any background.
#include "oit/picture.glsl"

// For the including shader to define. It is premultiplied, and in linear light.
vec4 sample_colour(ivec2 pixel, int i);

out vec4 level;

void main() {
    vec4 sum = vec4(0.0);
    EACH_SAMPLE(sum += toned_sample(sample_colour(ivec2(gl_FragCoord.xy), i));)
    level = level_of_toned(sum / float(PIXEL_SAMPLES));
}
