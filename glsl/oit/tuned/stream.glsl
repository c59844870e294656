// A pass that finds the stamps in the captured stream. Each lane looks at four fragments, and then calls `visit`.
#include "common/unroll.glsl"
#include "oit/status.glsl"

#define LANES 128

layout(local_size_x = LANES) in;
layout(std430) readonly restrict buffer StreamPixels { uvec4 stream_pixels[]; };

const uint NO_PIXEL = ~0u;

shared uint last_pixels[LANES];

// `continues` says which fragments belong to the same stamp as the one before. No stamp crosses workgroups.
void visit(uint first_fragment, uvec4 pixels, bvec4 continues);

void main() {
    uint lane = gl_LocalInvocationIndex;
    uint total = status.overflowed == 0u ? status.fragments : 0u;
    for (uint group = gl_WorkGroupID.x; group * uint(4 * LANES) < total; group += gl_NumWorkGroups.x) {
        uint first = (group * uint(LANES) + lane) * 4u;
        uvec4 pixels = uvec4(NO_PIXEL);
        if (first < total) pixels = stream_pixels[first / 4u];
        REPEAT_4(if (first + uint(i) >= total) pixels[i] = NO_PIXEL;)
        last_pixels[lane] = pixels.w;
        barrier();

        uvec4 before = uvec4(lane > 0u ? last_pixels[lane - 1u] : NO_PIXEL, pixels.xyz);
        bvec4 continues;
        REPEAT_4(continues[i] = pixels[i] > before[i] && (pixels[i] ^ before[i]) < 32u;)
        visit(first, pixels, continues);
        barrier();
    }
}
