// Running sums over a workgroup of SCAN_LANES, which is a power of two up to 128.
#include "common/unroll.glsl"

shared int sums_through[SCAN_LANES];  // of the lanes up to and including each

// Every lane calls this.
void scan(int own) {
    int lane = int(gl_LocalInvocationIndex);
    sums_through[lane] = own;
    for (int reach = 1; reach < SCAN_LANES; reach *= 2) {
        barrier();
        if (lane >= reach) own += sums_through[lane - reach];
        barrier();
        sums_through[lane] = own;
    }
    barrier();
}

// The lane that gave the `wanted`th of the total.
int lane_holding(int wanted) {
    int lane = 0;
    REPEAT_8(const int reach = SCAN_LANES >> i + 1; if (reach > 0 && sums_through[lane + max(reach - 1, 0)] <= wanted) lane += reach;)
    return lane;
}
