// Which pixels a triangle covers, by the hardware's rules: corners snap to 1/256 of a pixel, and a pixel's centre on an
// edge belongs to the triangle right of it, or above. Two triangles get exactly opposite functions for an edge that they
// share, so they neither overlap nor leave a gap.
//
// Nothing is clipped. An edge whose end cannot snap, being behind the eye or far outside, takes its direction from
// homogeneous coordinates (Olano and Greer 1997), and bin.comp tests the near plane at each pixel.

const float SNAPS = 256.0;
// In pixels. Within it, every sum over a block fits in 32 bits.
const float REACH = 32768.0;

uniform vec2 u_picture_size;

struct Corner {
    vec3 ray;  // homogeneous, in pixels from the picture's centre
    vec2 place;  // in pixels, if it is in front of the eye
    bool snaps;
    ivec2 snapped;
};

Corner corner_at(vec4 clip) {
    vec2 half_size = 0.5 * u_picture_size, place = clip.xy * (1.0 / clip.w) * half_size + half_size;
    bool snaps = clip.w > 0.0 && all(lessThan(abs(place), vec2(REACH)));
    return Corner(vec3(clip.xy * half_size, clip.w), place, snaps, snaps ? ivec2(roundEven(place * SNAPS)) : ivec2(0));
}

// Swapping the two negates it exactly, which a fused multiply-add would not.
vec3 line_through(vec3 a, vec3 b) {
    precise vec3 line = a.yzx * b.zxy - a.zxy * b.yzx;
    return line;
}

// 1 for a front face, -1 for a back face, and 0 for one with no area.
int facing_of(Corner a, Corner b, Corner c) {
    if (!(a.snaps && b.snaps && c.snaps)) {
        float volume = dot(a.ray, line_through(b.ray, c.ray));
        return int(volume > 0.0) - int(volume < 0.0);
    }
    ivec2 ab = b.snapped - a.snapped, ac = c.snapped - a.snapped;
    float roughly = float(ab.x) * float(ac.y) - float(ab.y) * float(ac.x);
    return abs(roughly) > 5e8 ? int(sign(roughly)) : sign(ab.x * ac.y - ab.y * ac.x);
}

// As triangles.glsl has it. The exact c takes 42 bits, but where its low 32 do not tell the side, a float does.
uvec4 edge_function(ivec2 inwards, ivec2 through) {
    int ties = inwards.x > 0 || inwards.x == 0 && inwards.y > 0 ? 0 : -1;
    ivec2 to_centre = 128 - through, rest = to_centre & 255;
    ivec2 whole = inwards * (to_centre >> 8) + (inwards >> 8) * rest, fine = (inwards & 255) * rest;
    int constant = whole.x + whole.y + (fine.x + fine.y + ties >> 8);
    return uvec4(inwards, constant, floatBitsToUint(dot(vec2(inwards), vec2(to_centre)) / SNAPS));
}

uvec4 edge_between(Corner a, Corner b, int facing) {
    if (a.snaps && b.snaps) return edge_function(facing * ivec2(a.snapped.y - b.snapped.y, b.snapped.x - a.snapped.x), a.snapped);
    vec3 line = line_through(a.ray, b.ray) * float(facing);
    // One that is all but at infinity stays outside the picture.
    float steepest = max(abs(line.x), abs(line.y)), distance = clamp(line.z / max(steepest, 1e-36), -REACH, REACH);
    vec2 normal = steepest > 1e-36 ? line.xy / steepest : vec2(facing, 0.0);
    vec2 nearest = 0.5 * u_picture_size - normal * (distance / dot(normal, normal));
    ivec2 through = a.snaps ? a.snapped : b.snaps ? b.snapped : ivec2(roundEven(nearest * SNAPS));
    return edge_function(ivec2(roundEven(normal * (REACH * SNAPS))), through);
}

// Widens a box, which is its least and its greatest place, to take in a corner and the edge from it to the next.
void take_in(inout vec4 box, Corner own, Corner next) {
    if (own.ray.z > 0.0) {
        vec2 place = own.snaps ? vec2(own.snapped) / SNAPS : own.place;
        box = vec4(min(box.xy, place), max(box.zw, place));
    }
    if ((own.ray.z > 0.0) != (next.ray.z > 0.0)) {
        // Where it passes the eye it leads off the picture.
        vec2 heading = own.ray.xy * abs(next.ray.z) + next.ray.xy * abs(own.ray.z);
        box = mix(box, vec4(-REACH, -REACH, REACH, REACH), bvec4(lessThanEqual(heading, vec2(0.0)), greaterThanEqual(heading, vec2(0.0))));
    }
}

// The first of the picture's pixels that it may cover, and the end.
ivec4 box_around(Corner a, Corner b, Corner c) {
    vec4 box = vec4(REACH, REACH, -REACH, -REACH);
    take_in(box, a, b);
    take_in(box, b, c);
    take_in(box, c, a);
    return ivec4(clamp(vec4(ceil(box.xy - 0.5), floor(box.zw + 0.5)), vec4(0.0), u_picture_size.xyxy));
}

// Homogeneous, in pixels from the centre of `origin`.
vec3 seen_from(Corner corner, ivec2 origin, bool as_snapped) {
    if (as_snapped) return vec3(vec2(corner.snapped - origin * 256 - 128) / SNAPS, 1.0) * corner.ray.z;
    return vec3(corner.ray.xy + (0.5 * u_picture_size - vec2(origin) - 0.5) * corner.ray.z, corner.ray.z);
}
