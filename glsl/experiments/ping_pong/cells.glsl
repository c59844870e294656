// The previous pass's texels. Past an edge, the edge's own are read again.
#include "experiments/ping_pong/dialect.glsl"

#if PACKED && RECTANGLE
uniform usampler2DRect u_cells;
#elif PACKED
uniform usampler2D u_cells;
#elif RECTANGLE
uniform sampler2DRect u_cells;
#else
uniform sampler2D u_cells;
#endif

uniform vec2 u_texel;

#define CELL(x, y) texture(u_cells, v_place + vec2(x, y) * u_texel)
