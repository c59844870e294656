// Running sums over a workgroup whose size has been declared, and is 32, 64 or 128.
#include "common/subgroups.glsl"
#include "common/unroll.glsl"

const int SCAN_LANES = int(gl_WorkGroupSize.x);

shared int sums_through[SCAN_LANES];  // of the lanes up to and including each

// Every lane calls this.
void scan(int own) {
    int lane = int(gl_LocalInvocationIndex);
#if HAS_SUBGROUPS
    if (ARE_SUBGROUPS_WIDE) {
        sums_through[lane] = own = subgroupInclusiveAdd(own);
        barrier();
        REPEAT_4(int end = (i + 1) * int(gl_SubgroupSize); if (end <= lane) own += sums_through[end - 1];)
        barrier();
        sums_through[lane] = own;
        barrier();
        return;
    }
#endif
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
