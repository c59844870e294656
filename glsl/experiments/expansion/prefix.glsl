// An exclusive prefix sum over a workgroup. A few invocations each rake a row of 16 values, which takes three barriers
// and no extension.
#include "common/unroll.glsl"

const uint ROWS = uint(THREADS) / 16u;

// Rows lie 17 apart, so that the rakes use different banks.
shared uint before_in_row[ROWS * 17u];
shared uint row_totals[ROWS];
shared uint before_row[ROWS + 1u];

uint sum_before(uint value, out uint total) {
    uint me = gl_LocalInvocationIndex;
    before_in_row[me + me / 16u] = value;
    barrier();
    if (me < ROWS) {
        uint row[16];
        uint sum = 0u;
        REPEAT_16(row[i] = before_in_row[me * 17u + uint(i)];)
        REPEAT_16(before_in_row[me * 17u + uint(i)] = sum; sum += row[i];)
        row_totals[me] = sum;
    }
    barrier();
    if (me <= ROWS) {
        uint sum = 0u;
        for (uint row = 0u; row < ROWS; row++) sum += row_totals[row] * uint(row < me);
        before_row[me] = sum;
    }
    barrier();
    total = before_row[ROWS];
    return before_row[me / 16u] + before_in_row[me + me / 16u];
}
