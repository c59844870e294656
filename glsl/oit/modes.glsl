// Every blend mode adds some light, and keeps a share of what lies behind. The numbers are those of `BlendMode`.

vec3 light_added(vec4 colour, uint mode) {
    return mode == 2u ? vec3(0.0) : colour.rgb * colour.a;
}

vec3 share_kept(vec4 colour, uint mode) {
    return mode == 1u ? vec3(1.0) : mix(vec3(1.0), mode == 2u ? colour.rgb : vec3(0.0), colour.a);
}
