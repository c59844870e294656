#version 400
// Fills one layer of a multisample texture, which takes no upload.

#if defined(INT)
uniform isampler2DArray u_samples;
out ivec4 texel;
#elif defined(UINT)
uniform usampler2DArray u_samples;
out uvec4 texel;
#else
uniform sampler2DArray u_samples;
out vec4 texel;
#endif
uniform int u_first;

void main() {
    texel = texelFetch(u_samples, ivec3(gl_FragCoord.xy, u_first + gl_SampleID), 0);
}
