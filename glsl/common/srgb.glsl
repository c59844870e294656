// The sRGB transfer function.

vec3 srgb_from_linear(vec3 light) {
    return mix(1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, light * 12.92, lessThanEqual(light, vec3(0.0031308)));
}

vec3 linear_from_srgb(vec3 level) {
    return mix(pow(level / 1.055 + 0.055 / 1.055, vec3(2.4)), level / 12.92, lessThanEqual(level, vec3(0.04045)));
}
