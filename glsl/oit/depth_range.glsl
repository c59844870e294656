// Where a depth lies among the transparent fragments in view: 0 at the nearest, and 1 at the farthest.

uniform vec2 u_depth_range;
uniform bool u_perspective;

float depth_share(float depth) {
    return clamp((depth - u_depth_range.x) / (u_depth_range.y - u_depth_range.x), 0.0, 1.0);
}

// Under perspective, equal ratios of depth get equal shares.
float warped_depth_share(float depth) {
    if (!u_perspective) return depth_share(depth);
    return min(log(max(depth / u_depth_range.x, 1.0)) / log(u_depth_range.y / u_depth_range.x), 1.0);
}

// What gl_FragCoord.z would be with the near and far planes at those two.
float window_depth(float depth) {
    return u_perspective ? min(depth_share(depth) * u_depth_range.y / depth, 1.0) : depth_share(depth);
}
