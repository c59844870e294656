#version 430
// Sums the square of RADIUS around each pixel. Beyond the image's edges its outermost texels repeat.

layout(local_size_x = COLUMNS, local_size_y = ROWS) in;

uniform ivec2 u_size;

layout(std430) writeonly buffer Sums { float sums[]; };

#if TEXTURE
uniform sampler2D u_image;

// The sampler does the clamping.
float texel(ivec2 pixel) {
    return textureLod(u_image, (vec2(pixel) + 0.5) / vec2(u_size), 0.0).r;
}
#else
layout(std430) readonly buffer Image { float image[]; };

float texel(ivec2 pixel) {
    ivec2 inside = clamp(pixel, ivec2(0), u_size - 1);
    return image[inside.y * u_size.x + inside.x];
}
#endif

#if SINGLE || EDGES || FLAT
#define TILED
const int TILE_COLUMNS = COLUMNS + 2 * RADIUS;
const int TILE_ROWS = ROWS + 2 * RADIUS;
shared float tile[TILE_COLUMNS * TILE_ROWS];

void load(int x, int y) {
    tile[y * TILE_COLUMNS + x] = texel(ivec2(gl_WorkGroupID.xy) * ivec2(COLUMNS, ROWS) + ivec2(x, y) - RADIUS);
}

void load_tile() {
#if SINGLE
    if (gl_LocalInvocationIndex == 0u) {
        for (int y = 0; y < TILE_ROWS; y++) {
            for (int x = 0; x < TILE_COLUMNS; x++) load(x, y);
        }
    }
#elif EDGES
    // Threads within RADIUS of the first edge fetch the border on both sides. The loops go round again only where
    // the border is wider than the workgroup.
    ivec2 own = ivec2(gl_LocalInvocationID.xy);
    load(own.x + RADIUS, own.y + RADIUS);
    for (int x = own.x; x < RADIUS; x += COLUMNS) {
        load(x, own.y + RADIUS);
        load(x + RADIUS + COLUMNS, own.y + RADIUS);
    }
    for (int y = own.y; y < RADIUS; y += ROWS) {
        load(own.x + RADIUS, y);
        load(own.x + RADIUS, y + RADIUS + ROWS);
        for (int x = own.x; x < RADIUS; x += COLUMNS) {
            load(x, y);
            load(x + RADIUS + COLUMNS, y);
            load(x, y + RADIUS + ROWS);
            load(x + RADIUS + COLUMNS, y + RADIUS + ROWS);
        }
    }
#else
    for (int place = int(gl_LocalInvocationIndex); place < TILE_COLUMNS * TILE_ROWS; place += COLUMNS * ROWS) {
        load(place % TILE_COLUMNS, place / TILE_COLUMNS);
    }
#endif
    memoryBarrierShared();
    barrier();
}
#endif

#if UNUSED_WORDS > 0
uniform uint u_zero;
shared float unused[UNUSED_WORDS];
#endif

#if CENSUS
#include "experiments/shared_memory/census.glsl"
#endif

void main() {
#if CENSUS
    census_arrive();
#endif
    // Threads outside the image stay, since they load their part of the tile and must reach its barrier.
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
#ifdef TILED
    load_tile();
    int corner = int(gl_LocalInvocationID.y) * TILE_COLUMNS + int(gl_LocalInvocationID.x);
#endif
    float sum = 0.0;
    for (int y = 0; y <= 2 * RADIUS; y++) {
        for (int x = 0; x <= 2 * RADIUS; x++) {
#ifdef TILED
            sum += tile[corner + y * TILE_COLUMNS + x];
#else
            sum += texel(pixel + ivec2(x, y) - RADIUS);
#endif
        }
    }
#if UNUSED_WORDS > 0
    // Never taken, but the compiler cannot know that, and so has to keep the whole array.
    if (u_zero != 0u) {
        unused[u_zero * gl_LocalInvocationIndex % uint(UNUSED_WORDS)] = sum;
        sum += unused[u_zero % uint(UNUSED_WORDS)];
    }
#endif
    if (all(lessThan(pixel, u_size))) sums[pixel.y * u_size.x + pixel.x] = sum;
#if CENSUS
    census_leave();
#endif
}
