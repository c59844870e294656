// The sRGB transfer function.

vec3 srgb_from_linear(vec3 light) {
    return mix(1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, light * 12.92, lessThanEqual(light, vec3(0.0031308)));
}

// Red is lowest. The division by 255 is folded into the constants.
vec3 linear_from_srgb_bytes(uint bytes) {
    vec3 level = vec3(bytes & 255u, bytes >> 8 & 255u, bytes >> 16 & 255u);
    return mix(pow(level * (1.0 / 255.0 / 1.055) + 0.055 / 1.055, vec3(2.4)), level * (1.0 / 255.0 / 12.92), lessThan(level, vec3(10.5)));
}
