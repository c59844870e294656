// These shaders are GLSL 1.10, for OpenGL 2.0. Newer contexts need not take that, and get them as 3.30.

#if __VERSION__ < 330
#if RECTANGLE
#extension GL_ARB_texture_rectangle : require
#define texture texture2DRect
#else
#define texture texture2D
#endif
#define result gl_FragColor
#endif

#ifdef VERTEX_STAGE
#if __VERSION__ < 330
attribute vec2 a_corner;
varying vec2 v_place;
#else
in vec2 a_corner;
out vec2 v_place;
#endif
#elif __VERSION__ < 330
varying vec2 v_place;
#else
in vec2 v_place;
#if PACKED
out uint result;
#else
out vec4 result;
#endif
#endif
