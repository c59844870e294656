// Follows a shader whose compiling is timed. VITRO_SALT is new each time and survives optimisation, so no cache of
// source or of compiled code has seen this shader.
#undef main
uniform highp int vitro_salt;

void main() {
    if (vitro_salt != VITRO_SALT) vitro_main();
}
