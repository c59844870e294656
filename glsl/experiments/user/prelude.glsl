// What Shadertoy and old versions of GLSL declare for a shader. A line is put in only if the shader uses the name in
// that line's comment without declaring it.
uniform vec3 iResolution; // iResolution
uniform float iTime; // iTime
uniform float iGlobalTime; // iGlobalTime
uniform float iTimeDelta; // iTimeDelta
uniform float iFrameRate; // iFrameRate
uniform int iFrame; // iFrame
uniform vec4 iMouse; // iMouse
uniform vec4 iDate; // iDate
uniform float iSampleRate; // iSampleRate
uniform float iChannelTime[4]; // iChannelTime
uniform vec3 iChannelResolution[4]; // iChannelResolution
uniform sampler2D iChannel0; // iChannel0
uniform sampler2D iChannel1; // iChannel1
uniform sampler2D iChannel2; // iChannel2
uniform sampler2D iChannel3; // iChannel3
out vec4 vitro_colour; // gl_FragColor
#define gl_FragColor vitro_colour // gl_FragColor
out vec4 vitro_colours[8]; // gl_FragData
#define gl_FragData vitro_colours // gl_FragData
in vec4 vitro_corner; // gl_TexCoord
#define gl_TexCoord vec4[8](vitro_corner, vitro_corner, vitro_corner, vitro_corner, vitro_corner, vitro_corner, vitro_corner, vitro_corner) // gl_TexCoord
#define gl_FragDepthEXT gl_FragDepth // gl_FragDepthEXT
#define texture2DLodEXT textureLod // texture2DLodEXT
#define textureCubeLodEXT textureLod // textureCubeLodEXT
#define texture2DGradEXT textureGrad // texture2DGradEXT
#define textureCubeGradEXT textureGrad // textureCubeGradEXT
uniform mat4 vitro_ModelViewProjectionMatrix; // gl_ModelViewProjectionMatrix
#define gl_ModelViewProjectionMatrix vitro_ModelViewProjectionMatrix // gl_ModelViewProjectionMatrix
uniform mat4 vitro_ModelViewMatrix; // gl_ModelViewMatrix
#define gl_ModelViewMatrix vitro_ModelViewMatrix // gl_ModelViewMatrix
uniform mat4 vitro_ProjectionMatrix; // gl_ProjectionMatrix
#define gl_ProjectionMatrix vitro_ProjectionMatrix // gl_ProjectionMatrix
uniform mat3 vitro_NormalMatrix; // gl_NormalMatrix
#define gl_NormalMatrix vitro_NormalMatrix // gl_NormalMatrix
