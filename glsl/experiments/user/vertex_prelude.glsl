// What old versions of GLSL declare for a vertex shader, in the manner of prelude.glsl.
in vec4 vitro_Vertex; // gl_Vertex
#define gl_Vertex vitro_Vertex // gl_Vertex
in vec3 vitro_Normal; // gl_Normal
#define gl_Normal vitro_Normal // gl_Normal
in vec4 vitro_Color; // gl_Color
#define gl_Color vitro_Color // gl_Color
in vec4 vitro_MultiTexCoord0; // gl_MultiTexCoord0
#define gl_MultiTexCoord0 vitro_MultiTexCoord0 // gl_MultiTexCoord0
#define ftransform() (vitro_ModelViewProjectionMatrix * vitro_Vertex) // ftransform
