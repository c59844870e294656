// What every exported case needs: a context without a window, files, transfers, a clock and checks.
#define EGL_NO_X11
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <time.h>
#include <ucontext.h>

#include "gl.h"

#define nullptr NULL
#define VT_MOST_RUNS 200

typedef struct {
    GLuint name, feedback, indices;
    GLsizeiptr bytes;
    // Persistent uploads go round three regions, and `offset` is that of the latest.
    GLintptr offset;
    char *mapped;
    int regions, region;
    GLsync fences[3];
    bool holds_capture;
} vt_buffer;

static EGLDisplay vt_display;
static EGLContext vt_contexts[2];
static int vt_current, vt_failures, vt_runs;
static bool vt_has_timer;
static GLuint vt_queries[2][2];
static double vt_started, vt_times[2][VT_MOST_RUNS + 1];

static inline void vt_fail(const char *what, const char *detail) {
    printf("%s: %s\n", what, detail);
    exit(1);
}

static inline void vt_check_errors(const char *where) {
    GLenum error = glGetError();
    char text[32];
    snprintf(text, sizeof text, "OpenGL error 0x%04x", error);
    if (error) vt_fail(where, text);
}

// Calls have context 1, which shares the objects of context 0 and none of its state.
static inline void vt_turn_to(int context) {
    if (context == vt_current) return;
    glFinish();
    vt_check_errors("a pass");
    eglMakeCurrent(vt_display, EGL_NO_SURFACE, EGL_NO_SURFACE, vt_contexts[vt_current = context]);
}

// DEVICE=1 in the environment picks another GPU.
static inline void vt_open(EGLenum api, EGLint profile, EGLint major, EGLint minor, int contexts) {
    PFNEGLQUERYDEVICESEXTPROC list = (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT devices[32];
    EGLint count = 0, wanted = getenv("DEVICE") ? atoi(getenv("DEVICE")) : 0;
    if (!list || !list(32, devices, &count) || wanted < 0 || wanted >= count) vt_fail("EGL", "there is no such device");
    vt_display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[wanted], NULL);
    EGLint kind[] = {EGL_SURFACE_TYPE, 0, EGL_RENDERABLE_TYPE, api == EGL_OPENGL_API ? EGL_OPENGL_BIT : EGL_OPENGL_ES2_BIT, EGL_NONE};
    EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, major, EGL_CONTEXT_MINOR_VERSION, minor,
                        profile ? EGL_CONTEXT_OPENGL_PROFILE_MASK : EGL_NONE, profile, EGL_NONE};
    EGLConfig config;
    if (!eglInitialize(vt_display, NULL, NULL) || !eglBindAPI(api) || !eglChooseConfig(vt_display, kind, &config, 1, &count) || !count)
        vt_fail("EGL", "the device does not offer this API");
    for (int i = 0; i < contexts; i++) {
        // The highest version that the device has, down to the first with profiles.
        while (!(vt_contexts[i] = eglCreateContext(vt_display, config, vt_contexts[0], version))) {
            if (!profile || version[1] < 4) vt_fail("EGL", "the device does not offer this context");
            if (--version[3] < 0) version[1] = version[3] = 3;
        }
    }
    eglMakeCurrent(vt_display, EGL_NO_SURFACE, EGL_NO_SURFACE, vt_contexts[0]);
    vt_load_functions();
    printf("%s, %s\n", glGetString(GL_RENDERER), glGetString(GL_VERSION));
    vt_has_timer = profile != 0;
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glPixelStorei(GL_PACK_ALIGNMENT, 1);
}

static inline void *vt_read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) vt_fail(path, "it cannot be read; run the program in its own folder");
    size_t bytes = ftell(file);
    char *data = calloc(bytes + 1, 1);
    rewind(file);
    if (!data || fread(data, 1, bytes, file) != bytes) vt_fail(path, "it cannot be read");
    fclose(file);
    return data;
}

static inline void *vt_repeat_bytes(const void *values, size_t period, size_t bytes) {
    char *data = malloc(bytes);
    if (!data) vt_fail("data", "there is no memory for it");
    for (size_t at = 0; at < bytes; at++) data[at] = ((const char *)values)[at % period];
    return data;
}

// So many values of a type: those listed, over and over.
#define vt_repeat(type, count, ...) vt_repeat_bytes((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}), (count) * sizeof(type))

static inline void vt_attach(GLuint program, GLenum stage, const char *path) {
    char *text = vt_read_file(path), *salt = strstr(text, "VITRO_SALT 1000000000"), log[4096];
    // A shader that is timed while it compiles has a number that makes it new to every cache.
    if (salt) snprintf(log, sizeof log, "%09lu", (unsigned long)(time(NULL) * 1000 + clock()) % 1000000000);
    if (salt) memcpy(salt + strlen("VITRO_SALT 1"), log, 9);
    GLuint shader = glCreateShader(stage);
    GLint compiled;
    glShaderSource(shader, 1, (const GLchar *const *)&text, NULL);
    glCompileShader(shader);
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    if (!compiled) vt_fail(path, log);
    glAttachShader(program, shader);
    glDeleteShader(shader);
    free(text);
}

static inline void vt_link(GLuint program) {
    GLint linked;
    char log[4096];
    glLinkProgram(program);
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    glGetProgramInfoLog(program, sizeof log, NULL, log);
    if (!linked) vt_fail("a program did not link", log);
}

// With `access`, it stays mapped.
static inline vt_buffer vt_new_buffer(GLsizeiptr bytes, const void *data, GLenum usage, GLbitfield access, int regions) {
    vt_buffer buffer = {.bytes = bytes, .regions = regions};
    GLsizeiptr whole = access ? (bytes + 255) / 256 * 256 * regions : bytes;
    glGenBuffers(1, &buffer.name);
    glBindBuffer(GL_ARRAY_BUFFER, buffer.name);
    access |= access ? GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT : 0;
    if (access) glBufferStorage(GL_ARRAY_BUFFER, whole, NULL, access | GL_DYNAMIC_STORAGE_BIT);
    else glBufferData(GL_ARRAY_BUFFER, whole, NULL, usage);
    if (access) buffer.mapped = glMapBufferRange(GL_ARRAY_BUFFER, 0, whole, access);
    if (data) glBufferSubData(GL_ARRAY_BUFFER, 0, bytes, data);
    return buffer;
}

// Through its persistent mapping if it has one, or else through a mapping for this copy.
static inline void vt_copy_mapped(vt_buffer *buffer, void *data, bool uploads) {
    glBindBuffer(GL_ARRAY_BUFFER, buffer->name);
    if (buffer->mapped) {
        buffer->fences[buffer->region] = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
        buffer->region = (buffer->region + uploads) % buffer->regions;
        buffer->offset = (buffer->bytes + 255) / 256 * 256 * buffer->region;
        GLsync *fence = &buffer->fences[buffer->region];
        while (*fence && glClientWaitSync(*fence, GL_SYNC_FLUSH_COMMANDS_BIT, 1000000000) == GL_TIMEOUT_EXPIRED) continue;
        glDeleteSync(*fence);
        *fence = NULL;
    }
    GLbitfield access = uploads ? GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT : GL_MAP_READ_BIT;
    char *memory = buffer->mapped ? buffer->mapped + buffer->offset : glMapBufferRange(GL_ARRAY_BUFFER, 0, buffer->bytes, access);
    if (!memory) vt_fail("a buffer", "it cannot be mapped");
    memcpy(uploads ? memory : data, uploads ? data : memory, buffer->bytes);
    if (!buffer->mapped) glUnmapBuffer(GL_ARRAY_BUFFER);
}

// Of the bound GL_ARRAY_BUFFER. A matrix has one for each column.
static inline void vt_attribute(GLint location, int column, int size, bool is_whole, int stride, GLintptr offset) {
    if (location < 0) return;
    glEnableVertexAttribArray(location + column);
    if (is_whole) glVertexAttribIPointer(location + column, size, GL_UNSIGNED_INT, stride, (void *)offset);
    else glVertexAttribPointer(location + column, size, GL_FLOAT, GL_FALSE, stride, (void *)offset);
}

static inline double vt_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static inline void vt_start_timing(void) {
    if (vt_has_timer && !vt_queries[vt_current][0]) glGenQueries(2, vt_queries[vt_current]);
    glFinish();
    vt_started = vt_now();
    if (vt_has_timer) glQueryCounter(vt_queries[vt_current][0], GL_TIMESTAMP);
}

static inline void vt_stop_timing(void) {
    GLuint64 stamps[2] = {0, 0};
    if (vt_has_timer) glQueryCounter(vt_queries[vt_current][1], GL_TIMESTAMP);
    glFinish();
    vt_times[0][vt_runs] += vt_now() - vt_started;
    for (int i = 0; i < 2 && vt_has_timer; i++) glGetQueryObjectui64v(vt_queries[vt_current][i], GL_QUERY_RESULT, &stamps[i]);
    vt_times[1][vt_runs] += (stamps[1] - stamps[0]) / 1e6;
}

// The first run is checked. More follow for about a second, to be timed.
static inline bool vt_runs_again(void) {
    static double first;
    vt_check_errors("a later run");
    if (vt_runs == 0) first = vt_now();
    return ++vt_runs <= VT_MOST_RUNS && vt_times[0][0] > 0 && (vt_runs == 1 || vt_now() - first < 1000);
}

static inline int vt_ascending(const void *one, const void *other) {
    return (*(const double *)one > *(const double *)other) - (*(const double *)one < *(const double *)other);
}

static inline void vt_report(void) {
    int first = vt_runs > 1, count = first ? vt_runs - 1 : 1;
    for (int clock = 0; clock <= vt_has_timer && vt_times[0][0] > 0; clock++) {
        qsort(vt_times[clock] + first, count, sizeof(double), vt_ascending);
        printf("%.4f ms by %s, the median of %d runs\n", vt_times[clock][first + count / 2], clock ? "the driver's timer" : "the wall clock", count);
    }
    exit(vt_failures > 0);
}

// `got` and `expected` may use `vt_i`, which counts the values. `spared` of them may be further off.
#define vt_check(name, count, got, expected, tolerance, spared)                                                      \
    do {                                                                                                             \
        size_t vt_wrong = 0;                                                                                         \
        for (size_t vt_i = 0; vt_i < (count); vt_i++) {                                                              \
            double vt_own = (got), vt_meant = (expected);                                                            \
            if (vt_own == vt_meant || fabs(vt_own - vt_meant) <= (tolerance) || (isnan(vt_own) && isnan(vt_meant))) continue; \
            if (vt_wrong++ == (spared)) printf("%s: value %zu is %.9g, not %.9g\n", name, vt_i, vt_own, vt_meant);  \
        }                                                                                                            \
        printf("%s: %s\n", name, vt_wrong > (spared) ? "wrong" : "ok");                                              \
        vt_failures += vt_wrong > (spared);                                                                          \
    } while (0)

// The arrays of calls lie on the stack, and so need a large one.
static inline int vt_main(void (*run)(void), size_t stack_bytes) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = calloc(stack_bytes, 1), .ss_size = stack_bytes};
    makecontext(&context, run, 0);
    return setcontext(&context);
}
