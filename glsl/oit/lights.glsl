// Further lights, spread over the half of the sky that the eye is in, each with a GGX highlight (Walter et al. 2007).

uniform int u_lights;

// Their mean, for a normal in the space in which the eye is along z.
vec3 further_lights(vec3 albedo, vec3 n) {
    const mat2 GOLDEN_TURN = mat2(-0.7373688, 0.6754903, -0.6754903, -0.7373688);
    const float WIDTH_SQUARED = 0.04;
    vec3 sum = vec3(0.0);
    vec2 around = vec2(1.0, 0.0);
    for (int light = 0; light < u_lights; light++) {
        float height = 1.0 - (float(light) + 0.5) / float(u_lights);
        vec3 to_light = vec3(around * sqrt(1.0 - height * height), height);
        vec3 halfway = normalize(to_light + vec3(0.0, 0.0, 1.0));
        float facing = max(dot(n, to_light), 0.0), aligned = dot(n, halfway);
        float spread = aligned * aligned * (WIDTH_SQUARED - 1.0) + 1.0;
        float fresnel = 0.04 + 0.96 * pow(max(1.0 - halfway.z, 0.0), 5.0);
        float highlight = WIDTH_SQUARED * fresnel / (4.0 * spread * spread * halfway.z * halfway.z);
        sum += (1.0 + 0.4 * vec3(around, -around.x)) * (albedo + highlight) * facing;
        around = GOLDEN_TURN * around;
    }
    return sum / float(u_lights);
}
