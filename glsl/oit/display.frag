#version 330
// What the window shows: the picture or the heat map, with pixels past the array's end marked.

uniform sampler2D u_picture;
uniform sampler2D u_counts;
uniform sampler2D u_heat_colours;
uniform float u_heat_top;  // zero shows the picture
uniform float u_mark_above;  // zero marks nothing
uniform vec3 u_mark_colour;
uniform bool u_is_clear;

out vec4 level;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    float count = texelFetch(u_counts, pixel, 0).r;
    level = texelFetch(u_picture, pixel, 0);
    // As `flattened` does.
    if (u_is_clear) level.rgb = mix(vec3(((pixel.x ^ pixel.y) & 8) == 0 ? 64.0 : 96.0) / 255.0, level.rgb, level.a);
    level.a = 1.0;
    if (u_heat_top > 0.0) {
        int last = textureSize(u_heat_colours, 0).x - 1;
        level = texelFetch(u_heat_colours, ivec2(min(count / u_heat_top, 1.0) * float(last) + 0.5, 0), 0);
    }
    if (u_mark_above > 0.0 && count > u_mark_above) level.rgb = mix(level.rgb, u_mark_colour, 0.75);
}
