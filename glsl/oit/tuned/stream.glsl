// A pass over the captured stream: calls `visit` for each fragment.
#include "oit/tuned/spans.glsl"

layout(local_size_x = 256) in;
layout(std430) readonly restrict buffer StreamKeys { uvec2 stream_keys[]; };
layout(std430) readonly restrict buffer StreamPixels { int stream_pixels[]; };

void visit(uint fragment);

// Each workgroup takes one stretch, so that fragments captured at about the same time are also written at about the
// same time, and meet in the cache.
void main() {
    uint total = status.overflowed == 0u ? status.fragments : 0u;
    uint stretch = (total / (gl_NumWorkGroups.x * 256u) + 1u) * 256u;
    uint first = gl_WorkGroupID.x * stretch;
    for (uint fragment = first + gl_LocalInvocationID.x; fragment < min(first + stretch, total); fragment += 256u) {
        visit(fragment);
    }
}
