// Calls expect a window. As in vitro, a framebuffer stands in for it, and takes a window's names for its buffers.

// The stand-in while calls run, and otherwise 0.
static GLuint vt_window;
// For drawing and for reading.
static GLuint vt_bound[2];

static inline GLuint vt_framebuffer(GLuint name) {
    return name ? name : vt_window;
}

static inline GLenum vt_attachment(GLuint framebuffer, GLenum name) {
    if (!vt_window || framebuffer != vt_window) return name;
    if (name == GL_DEPTH) return GL_DEPTH_ATTACHMENT;
    if (name == GL_STENCIL) return GL_STENCIL_ATTACHMENT;
    if (name == GL_FRONT_LEFT || name == GL_BACK_LEFT || name == GL_FRONT || name == GL_BACK) return GL_COLOR_ATTACHMENT0;
    if (name == GL_LEFT || name == GL_FRONT_AND_BACK || name == GL_COLOR) return GL_COLOR_ATTACHMENT0;
    // A window refuses these, as a framebuffer does GL_BACK.
    return (name >= GL_COLOR_ATTACHMENT0 && name <= GL_STENCIL_ATTACHMENT) || name == GL_DEPTH_STENCIL_ATTACHMENT ? GL_BACK : name;
}

static inline const GLenum *vt_attachments(GLuint framebuffer, GLsizei count, const GLenum *names) {
    static GLenum own[64];
    for (int i = 0; i < count && count <= 64; i++) own[i] = vt_attachment(framebuffer, names[i]);
    return count <= 64 ? own : names;
}

static inline void vt_note_binding(GLenum target, GLuint name) {
    if (target != GL_READ_FRAMEBUFFER) vt_bound[0] = name;
    if (target != GL_DRAW_FRAMEBUFFER) vt_bound[1] = name;
}

static inline void vt_note_deletion(GLsizei count, const GLuint *names) {
    for (int i = 0; i < count && vt_window; i++) {
        GLenum target = vt_bound[0] == vt_bound[1] ? GL_FRAMEBUFFER : vt_bound[0] == names[i] ? GL_DRAW_FRAMEBUFFER : GL_READ_FRAMEBUFFER;
        if (vt_bound[0] != names[i] && vt_bound[1] != names[i]) continue;
        glBindFramebuffer(target, vt_window);
        vt_note_binding(target, vt_window);
    }
}

static inline void vt_hide_window(GLenum question, GLint *answer) {
    if ((question == GL_DRAW_FRAMEBUFFER_BINDING || question == GL_READ_FRAMEBUFFER_BINDING) && (GLuint)*answer == vt_window) *answer = 0;
}
