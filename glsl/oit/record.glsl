// A stored fragment, which is also its sort key: greater is nearer. Zero sorts last and is invisible, so it serves as
// padding. vitro defines RECORD_WORDS, and for each field where it starts from the top and how many bits it has.
#include "common/srgb.glsl"

#if RECORD_WORDS == 2
#define Record uvec2
#define WORDS_OF(record) uvec4(record, 0u, 0u)
#define RECORD_FROM(words) (words).xy
#elif RECORD_WORDS == 3
// An array of uvec3 would take 16 bytes an element.
struct Record { uint x, y, z; };
#define WORDS_OF(record) uvec4((record).x, (record).y, (record).z, 0u)
#define RECORD_FROM(words) Record((words).x, (words).y, (words).z)
#else
#define Record uvec4
#define WORDS_OF(record) (record)
#define RECORD_FROM(words) (words)
#endif

const Record NO_RECORD = RECORD_FROM(uvec4(0u));

bool nearer(Record a, Record b) {
    bool by_the_rest = a.y > b.y;
#if RECORD_WORDS == 3
    by_the_rest = by_the_rest || (a.y == b.y && a.z > b.z);
#elif RECORD_WORDS == 4
    by_the_rest = by_the_rest || (a.y == b.y && (a.z > b.z || (a.z == b.z && a.w > b.w)));
#endif
    return a.x > b.x || (a.x == b.x && by_the_rest);
}

// `at` and `bits` are constants, so this folds to a shift or two. A field that the scene does not use is zero.
uint field_of(Record record, int at, int bits) {
    uvec4 words = WORDS_OF(record);
    int below = 32 - at % 32 - bits;
    uint low = below >= 0 ? words[at / 32] >> (below & 31) : words[at / 32] << -below | words[min(at / 32 + 1, 3)] >> 32 + below;
    return bits == 0 ? 0u : low & ~0u >> 32 - bits;
}

void put_field(inout uvec4 words, uint value, int at, int bits) {
    uint top = bits == 0 ? 0u : value << 32 - bits;
    words[at / 32] |= top >> at % 32;
    if (at % 32 + bits > 32) words[min(at / 32 + 1, 3)] |= top << 32 - at % 32;
}

// Linear light, with straight alpha.
vec4 colour_of(Record record) {
#if HALF_RED_BITS > 0
    uint red_and_green = field_of(record, HALF_RED_AT, HALF_RED_BITS) | field_of(record, HALF_GREEN_AT, HALF_GREEN_BITS) << 16;
    vec3 light = vec3(unpackHalf2x16(red_and_green), unpackHalf2x16(field_of(record, HALF_BLUE_AT, HALF_BLUE_BITS)).x);
#else
    vec3 light = linear_from_srgb_bytes(field_of(record, COLOUR_AT, COLOUR_BITS));
#endif
    return vec4(light, float(field_of(record, ALPHA_AT, ALPHA_BITS)) / 4080.0);
}

// For checks: a word for its place among a pixel's fragments, and one for its colour.
uvec2 digest_of(Record record) {
    uint place = field_of(record, NEARNESS_AT, NEARNESS_BITS) + field_of(record, ORDER_AT, ORDER_BITS) * 40503u;
    return uvec2(place, field_of(record, ALPHA_AT, ALPHA_BITS) << 24 | field_of(record, COLOUR_AT, COLOUR_BITS));
}

// Room for a record can also hold any two words.
Record holding(uvec2 pair) {
    return RECORD_FROM(uvec4(pair, 0u, 0u));
}

uvec2 pair_in(Record record) {
    return uvec2(record.x, record.y);
}
