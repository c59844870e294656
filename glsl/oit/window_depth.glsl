// The depth test, for a shader that has to make it for itself.

uniform vec4 u_window_from_depth;

// Of a depth along the view. Greater is nearer, and the near plane is at 1.
float as_in_depth_buffer(float depth) {
    return (u_window_from_depth.x * depth + u_window_from_depth.y) / (u_window_from_depth.z * depth + u_window_from_depth.w);
}

// A near tie is seen, as a decal has to be.
bool lies_behind(float own, float stored) {
    return own * (1.0 + 2e-6) + 2e-7 * u_window_from_depth.w < stored;
}
