#version 430
// One invocation a pixel. Each declares an array of LENGTH elements, writes the first few, and reads them back in the
// opposite order. With a run-time index the compiler cannot know how few, so it has to keep the whole array.
// The primer is this shader with a large LENGTH, run once over a few pixels.

uniform int u_touched;
uniform int u_seed;
uniform int u_width;
uniform ivec2 u_rows;  // the first and the end row of this submission

#if SHARED
shared ELEMENT elements[LENGTH * WORKGROUP];
#define AT(i) elements[(i) * WORKGROUP + int(gl_LocalInvocationIndex)]
#elif BUFFER
uniform int u_pixels;
layout(std430) buffer Elements { ELEMENT elements[]; };
#define AT(i) elements[(i) * u_pixels + pixel.y * u_width + pixel.x]
#else
#define AT(i) elements[i]
#endif

#if CONSTANT_INDEX
#define COUNT TOUCHED
#else
#define COUNT u_touched
#endif

#if COMPONENTS == 1
#define WIDEN(value) vec4(value, 0.0, 0.0, 0.0)
#elif COMPONENTS == 2
#define WIDEN(value) vec4(value, 0.0, 0.0)
#else
#define WIDEN(value) vec4(value)
#endif

// Small whole numbers throughout, so that the CPU gets exactly the same.
vec4 work(ivec2 pixel) {
#if !SHARED && !BUFFER
    ELEMENT elements[LENGTH];
#endif
    vec4 start = vec4(ivec4(pixel.x + u_seed, pixel.y, pixel.x ^ pixel.y, u_seed) & 255);
    for (int i = 0; i < COUNT; i++) AT(i) = ELEMENT(start + float(i));
    vec4 sum = start;
    for (int i = COUNT - 1; i >= 0; i--) sum += WIDEN(AT(i));
    return vec4(ivec4(sum) & 255) / 255.0;
}

#ifdef FRAGMENT_STAGE
out vec4 result;

void main() {
    result = work(ivec2(gl_FragCoord.xy));
}
#else
layout(rgba8) writeonly uniform image2D u_result;
#endif

#ifdef COMPUTE_STAGE
layout(local_size_x = 8, local_size_y = WORKGROUP_ROWS) in;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID) + ivec2(0, u_rows.x);
    if (pixel.x < u_width && pixel.y < u_rows.y) imageStore(u_result, pixel, work(pixel));
}
#endif

#ifdef VERTEX_STAGE
// The rasteriser is off, so that it is no part of the time.
void main() {
    ivec2 pixel = ivec2(gl_VertexID % u_width, gl_VertexID / u_width + u_rows.x);
    imageStore(u_result, pixel, work(pixel));
    gl_Position = vec4(0.0, 0.0, 0.0, 1.0);
}
#endif
