// The outputs for plain blending by each material's own mode. Where there are several, that takes a second source.
#include "oit/surface.glsl"

#if BLENDING_BITS > 0
#include "oit/modes.glsl"

layout(location = 0, index = 0) out vec4 added;
layout(location = 0, index = 1) out vec4 kept;

// Alpha goes by green.
void blend_in(vec4 colour) {
    kept = share_kept(colour, u_blend).rgbg;
    added = vec4(light_added(colour, u_blend), 1.0 - kept.a);
}
#else
out vec4 blended;

void blend_in(vec4 colour) {
    blended = colour;
}
#endif
