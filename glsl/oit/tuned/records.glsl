// Where the resolves get their records: `tuned` has stored them, and `binned` shades them there and then.
#include "oit/record.glsl"

#ifdef BINNED
#include "oit/binned/fragments.glsl"

// Puts a record at the front of `run`. A loop around this needs one copy of the shading, and no index that varies.
#define PUSH(REPEAT, last, record) { Record pushed = record; REPEAT(run[last - i] = i < last ? run[max(last - 1 - i, 0)] : pushed;) }
#else
layout(std430) readonly restrict buffer StreamKeys { Record stream_keys[]; };

// NVIDIA passes no structure from a qualified buffer straight to a function.
Record record_at(uint fragment, ivec2 pixel) {
    Record record = stream_keys[fragment];
    return record;
}
#endif
