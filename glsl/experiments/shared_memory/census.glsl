// Counts the workgroups that are running at once. Each signs in, lingers for a fixed amount of arithmetic and signs
// out. None ever waits for another, so this ends on every device, however it schedules them.
#include "common/busy.glsl"

layout(std430) buffer Census {
    uint running;
    uint most_running;
    uint finished;
};

uint running_on_arrival = 0u;

void census_arrive() {
    if (gl_LocalInvocationIndex == 0u) {
        running_on_arrival = atomicAdd(running, 1u) + 1u;
        atomicMax(most_running, running_on_arrival);
    }
}

void census_leave() {
    // The arithmetic needs the first atomic's result and the last needs its result, so it stays between them.
    bool lingered = false;
    if (gl_LocalInvocationIndex == 0u) lingered = keep_busy(vec2(running_on_arrival) * 0.01).x < 2.0;
    // The other threads keep their place on the device meanwhile.
    barrier();
    if (lingered) {
        atomicAdd(running, 0xffffffffu);
        atomicAdd(finished, 1u);
    }
}
