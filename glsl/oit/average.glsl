// Adds a fragment to its pixel's weighted average. Blending sums the colours and weights, and multiplies the
// transmittances in the first target's alpha.

layout(location = 0) out vec4 light_and_alpha;
layout(location = 1) out vec4 weight_sum;

void add_to_average(vec4 colour, float weight) {
    light_and_alpha = vec4(colour.rgb * (colour.a * weight), colour.a);
    weight_sum = vec4(colour.a * weight);
}
