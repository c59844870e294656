// Follows a Shadertoy shader, which has no main of its own.
void main() {
    vec4 vitro_image = vec4(0.0, 0.0, 0.0, 1.0);
    mainImage(vitro_image, gl_FragCoord.xy);
#ifdef VITRO_KEEP_ALPHA
    gl_FragColor = vitro_image;
#else
    gl_FragColor = vec4(vitro_image.rgb, 1.0);
#endif
}
