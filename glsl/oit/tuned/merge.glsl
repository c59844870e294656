// Sorts each pixel of a batch across its lanes: each sorts its run in registers, and runs are merged through shared memory.
#include "oit/network.glsl"
#include "oit/tuned/queues.glsl"

// Exactly 8 KiB of the smallest records, and all that the workgroup declares: NVIDIA's OpenGL runs only as many at once as fit in 48 KiB.
shared Record shared_keys[BATCH_LANES * RUN];

Record run[RUN];

// Shuffles each run's keys, so that neighbouring lanes use different banks.
int slot_of(int position) {
    return position ^ position >> 4 & 7;
}

// A place in a sorted stretch of shared memory, and the key there.
struct Cursor {
    int position;
    int end;
    Record key;
};

Record key_before(int position, int end) {
    Record key = NO_RECORD;
    if (position < end) key = shared_keys[slot_of(position)];
    return key;
}

// Written as selections around one read, so that lanes do not diverge.
Record take_nearer(inout Cursor a, inout Cursor b) {
    bool from_b = nearer(b.key, a.key);
    Record taken = from_b ? b.key : a.key;
    int next = (from_b ? b.position : a.position) + 1;
    Record following = key_before(next, from_b ? b.end : a.end);
    a.position = from_b ? a.position : next;
    a.key = from_b ? a.key : following;
    b.position = from_b ? next : b.position;
    b.key = from_b ? following : b.key;
    return taken;
}

// Fills `run` with RUN keys of the merger of the sorted positions [left, middle) and [middle, end), leaving out the
// nearest `skipped`. The search is the merge path of Odeh, Green, Mwassi, Shmueli and Birk (2012).
void merge_share(int left, int middle, int end, int skipped) {
    int low = left + max(0, skipped - (end - middle));
    int high = min(left + skipped, middle);
    int mirror = left + middle + skipped;
    while (low < high) {
        int probe = (low + high) >> 1;
        if (nearer(shared_keys[slot_of(mirror - 1 - probe)], shared_keys[slot_of(probe)])) high = probe;
        else low = probe + 1;
    }
    Cursor a = Cursor(low, middle, key_before(low, middle));
    Cursor b = Cursor(mirror - low, end, key_before(mirror - low, end));
    REPEAT_8(run[i] = take_nearer(a, b);)
}

// The pixel has `lanes` lanes from `first_lane`, and no pixel more than `most_lanes`. Afterwards its first lane's run
// holds its nearest keys, and so on.
void sort_across_lanes(int first_lane, int lanes, int most_lanes) {
    int lane = int(gl_LocalInvocationIndex), share = lane - first_lane;
    if (lanes > 0) { SORT_8(0) }
    barrier();
    for (int width = 1; width < most_lanes; width *= 2) {
        int left = share & -2 * width;
        bool merges = lanes > 0 && left + width < lanes;
        if (merges) { REPEAT_8(shared_keys[slot_of(lane * RUN) ^ i] = run[i];) }
        barrier();
        if (merges) {
            ivec3 bounds = (first_lane + ivec3(left, left + width, min(left + 2 * width, lanes))) * RUN;
            merge_share(bounds.x, bounds.y, bounds.z, (share - left) * RUN);
        }
        barrier();
    }
}
