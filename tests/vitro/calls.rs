//! OpenGL calls in files, the contexts that they run in, and claims about how they end.

use serde_json::{Value, json};

use crate::support::{Sandbox, cases};
use crate::user_files::in_project;

fn verdicts(record: &Value) -> Vec<&str> {
    record["findings"].as_array().unwrap().iter().map(|own| own["verdict"].as_str().unwrap()).collect()
}

fn statuses(record: &Value) -> Vec<&str> {
    cases(record).iter().map(|own| own["status"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_right(record: &Value) {
    assert!(cases(record).iter().all(|case| case["status"] == "ok" && case["checked"] == true), "{}", record["cases"]);
}

#[test]
fn the_fixtures_give_their_answers() {
    let sandbox = Sandbox::new();
    let run = |name: &str| {
        sandbox.run(&format!("run {} --quick --json", in_project(&format!("tests/fixtures/calls/{name}"))))
    };
    for name in ["divisor.toml", "storage-flags.toml", "old-style.toml", "halves.shader_test"] {
        assert_right(&run(name).expect(0).json());
    }
    assert_eq!(verdicts(&run("embedded.toml").expect(0).json()), ["reproduced", "not-reproduced"]);
    assert_eq!(verdicts(&run("refused-call.toml").expect(0).json()), ["reproduced"]);
    assert_eq!(statuses(&run("halves-wrong.shader_test").expect(1).json()), ["wrong"]);
    run("too-short.c").expect(2).saying(&["too-short.c:5: glBufferData is refused"]);
    let timed = run("storage-flags.toml").json()["cases"][0].take();
    assert!(timed["clock"] == "wall" && timed["metrics"]["processor_ms"].as_f64().unwrap() > 0.0, "{timed}");
}

#[test]
fn a_snippet_runs_alone_as_people_post_it() {
    let sandbox = Sandbox::new();
    let snippet = r##"#include <GL/glew.h>
#define SIDE 2 // it's swept
static const char *texts[] = {"#version 330\n" "void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); } // \"x\"",
R"(#version 330
out vec4 c; uniform float green;
void main() { c = vec4(0, green, 0, 1); })"};
GLuint program = glCreateProgram(), array, other;
for (int i = 0; i &lt; 2; ++i) {
    GLuint shader = glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
    glShaderSource(shader, 1, &texts[i], nullptr); glCompileShader(shader); glAttachShader(program, shader);
}
glLinkProgram(program); glUseProgram(program); glUniform1f(glGetUniformLocation(program, "green"), SIDE / 5.0f);
glGenVertexArrays(1, &array); glBindVertexArray(array);
glGenFramebuffers(1, &other); glBindFramebuffer(GL_FRAMEBUFFER, other);
glBindFramebuffer(GL_FRAMEBUFFER, 0); glDrawBuffer(GL_BACK);
glEnable(GL_DEPTH_TEST); glClear(GL_DEPTH_BUFFER_BIT); glDrawArrays(GL_TRIANGLES, 0, 3);
glUniform1f(glGetUniformLocation(program, "green"), 1); glDrawArrays(GL_TRIANGLES, 0, 3);
"##;
    sandbox.write("a.c", format!("Try this:\n```c\n{snippet}```\nThanks").replace('\n', "\r\n"));
    sandbox.run("run a.c --quick --size 4x4 --set SIDE=1,3 -o a.png -o post.md").expect(0);
    assert_eq!(["a-1.png", "a-2.png"].map(|name| sandbox.picture(name)[(3, 3)].0), [[0, 51, 0], [0, 153, 0]]);
    assert_eq!(statuses(&sandbox.json("run post.md")), ["ok", "ok"]);
}

#[test]
fn mistakes_are_named_at_their_line() {
    let sandbox = Sandbox::new();
    for (text, status, parts) in [
        ("glClaer(0);", 2, &["a.c:2: `glClaer`", "did you mean `glClear`"][..]),
        ("glClear(GL_COLOUR_BUFFER_BIT);", 2, &["a.c:2:", "did you mean `GL_COLOR_BUFFER_BIT`"]),
        ("glClear();", 2, &["a.c:2: `glClear` takes 1 arguments, not 0"]),
        ("int a = 1 int b;", 2, &["a.c:2: `int` cannot be read"]),
        ("void draw() { glFinish(); }", 2, &["a.c:2:", "function"]),
        ("struct S { int a; } s;", 2, &["a.c:2: `struct`"]),
        ("char *a = “b”;", 2, &["a.c:2:", "quot"]),
        ("int zero = 0; 1 / zero;", 2, &["a.c:2:", "divides by zero"]),
        ("char a[1L << 36];", 2, &["--memory"]),
        ("glEnable(1);", 1, &["a.c:2: OpenGL error GL_INVALID_ENUM while calling glEnable", "in glEnable("]),
        ("glBegin(GL_POINTS); glEnd();", 0, &["unsupported", "lacks glBegin"]),
    ] {
        sandbox.write("a.c", format!("glFinish();\n{text}"));
        let ran = sandbox.run("run a.c --quick").expect(status);
        let said = Vec::from_iter(ran.errors.split_whitespace().chain(ran.output.split_whitespace())).join(" ");
        assert!(parts.iter().all(|part| said.contains(part)), "{text}: {said}");
    }
}

#[test]
fn calls_and_ordinary_passes_share_objects_and_no_state() {
    let sandbox = Sandbox::new();
    let file = r#"axis.size = "4x2"
buffer.Numbers = { type = "uint", fill = [1, 2] }
texture.picture.fill = 0
[pass.spoil]
calls = """
GLuint nine = 9;
glBindBuffer(GL_ARRAY_BUFFER, Numbers); glBufferSubData(GL_ARRAY_BUFFER, 4, 4, &nine);
glEnable(GL_RASTERIZER_DISCARD); glColorMask(0, 0, 0, 0); glPixelStorei(GL_PACK_ROW_LENGTH, 9999); glFrontFace(GL_CW);
"""
[pass.draw]
target = "picture"
cull = true
fragment = "buffer Numbers { uint n[]; }; out vec4 c; void main() { c = vec4(n[1]) / 255.0; }"
[pass.look]
calls = """
GLint row; GLubyte texels[4 * 2 * 4]; signed char minus = 200;
glGetIntegerv(GL_PACK_ROW_LENGTH, &row); glPixelStorei(GL_PACK_ROW_LENGTH, 0);
glBindTexture(GL_TEXTURE_2D, picture); glGetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
"""
[check]
drawn = { of = "texels", equals = 9 }
kept = { of = "row", equals = 9999 }
[metric.minus]
of = "minus"
"#;
    sandbox.write("a.toml", file);
    let record = sandbox.json("run a.toml --quick");
    assert_right(&record);
    assert_eq!(cases(&record)[0]["metrics"]["minus"], -56.0);
    sandbox.edit("a.toml", "GLint row;", "GLint row; glBindTexture(GL_TEXTURE_2D, screen); glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 99, 99, 0, GL_RGBA, GL_FLOAT, NULL);");
    assert!(sandbox.run("run a.toml --quick --json").expect(1).output.contains("changed its size"));
}

#[test]
fn every_context_runs_shaders_as_they_are_written() {
    let sandbox = Sandbox::new();
    let file = |shader: &str| {
        format!("axis.size = '4x4'\ncheck.ramp.equals = '(x + 0.5) / 4'\npass.draw.fragment = '''\n{shader}'''")
    };
    let (old, new) = (
        "varying vec2 uv; void main() { gl_FragColor = uv.xxxx; }",
        "in vec2 uv; out vec4 c; void main() { c = uv.xxxx; }",
    );
    for (head, shader, contexts) in [
        ("#version 100\nprecision highp float;", old, "core,gles-2.0,gles-3.2"),
        ("#version 300 es\nprecision highp float;", new, "core,gles-3.0,gles-3.1"),
        (
            "#version 120\n",
            "varying vec2 uv; void main() { gl_FragColor = uv.xxxx * gl_ModelViewMatrix; }",
            "compatibility,gl-2.1",
        ),
    ] {
        sandbox.write("a.toml", file(&format!("{head}{shader}")));
        assert_right(&sandbox.json(&format!("run a.toml --quick --set context={contexts}")));
    }
    // Only in `core` is it given a version and a precision.
    sandbox.write("a.toml", file(old));
    assert_eq!(
        statuses(&sandbox.run("run a.toml --quick --json --set context=core,gles-2.0").expect(1).json()),
        ["ok", "failed"]
    );

    let compute = "#version 310 es\nlayout(local_size_x = 4) in; layout(std430, binding = 3) buffer Out { uint v[]; };
        layout(r32f, binding = 2) uniform highp image2D picture;
        void main() { uint i = gl_LocalInvocationID.x; v[i] = i; imageStore(picture, ivec2(i, 0), vec4(i)); }";
    let checks = "check.a = { of = 'Out', equals = 'i' }\ncheck.b = { of = 'picture', equals = 'x' }";
    let data = "buffer.Out = { type = 'uint', count = 4 }\ntexture.picture = { format = 'r32f', size = [4, 1] }";
    sandbox.write(
        "b.toml",
        format!("context = 'gles-3.1'\n{data}\n{checks}\npass.run.groups = 1\npass.run.compute = '''\n{compute}'''"),
    );
    assert_right(&sandbox.json("run b.toml --quick"));
    sandbox.write("a.c", "glMemoryBarrier(GL_ALL_BARRIER_BITS);");
    assert_eq!(statuses(&sandbox.json("run a.c --quick --set context=gles-3.0,gles-3.1")), ["unsupported", "ok"]);
}

#[test]
fn a_claim_names_how_a_case_ends_and_what_the_driver_says() {
    let sandbox = Sandbox::new();
    let file = r#"axis.size = "2x2"
check.black.equals = 0
pass.a.calls = "glFinish();"
[variant]
fine = {}
compile-error.program.p.fragment = "void main() { nothing; }"
link-error.program.p.fragment = "void other(); void main() { other(); }"
gl-error.pass.a.calls = "glEnable(1);"
wrong.pass.a.calls = "glClearColor(1, 1, 1, 1); glClear(GL_COLOR_BUFFER_BIT);"
hang.pass.a.calls = "while (1);"
"#;
    let claim = |variant: &str, rest: &str| format!("[[claim]]\nsays = 'So'\ncase.variant = '{variant}'\n{rest}\n");
    let expected = ["compile-error", "link-error", "gl-error", "wrong", "hang"]
        .map(|own| claim(own, &format!("outcome = '{own}'")));
    let others = [
        claim("gl-error", "outcome = 'gl-error'\nmessage = 'GL_INVALID_ENUM in glEnable'"),
        claim("gl-error", "outcome = 'gl-error'\nmessage = 'something else'"),
        claim("fine", "outcome = 'crash'"),
        claim("compile-error", "outcome = 'wrong'"),
    ];
    sandbox.write("a.toml", [file, &expected.concat(), &others.concat()].concat());
    let record = sandbox.json("run a.toml --quick --timeout 8");
    assert_eq!(
        verdicts(&record),
        [["reproduced"; 6].as_slice(), &["not-reproduced", "not-reproduced", "unclear"]].concat()
    );
    assert_eq!((&cases(&record)[5]["outcome"], &cases(&record)[5]["expected"]), (&json!("hang"), &json!(true)));
    sandbox.write("a.toml", [file, &claim("wrong", "outcome = 'crash'")].concat());
    sandbox.run("run a.toml --quick --set variant=wrong").expect(1);

    // The limit on processor time ends the worker with a signal.
    sandbox.write("a.toml", [file, &claim("hang", "outcome = 'crash'")].concat());
    let record = sandbox.run_after("ulimit -t 3", "run a.toml --quick --json --set variant=hang").expect(0).json();
    assert_eq!(verdicts(&record), ["reproduced"]);
}

#[test]
fn an_outcome_and_a_message_are_the_drivers_whatever_the_calls_and_the_file_say() {
    let sandbox = Sandbox::new();
    let broken = r##"const char *text = "#version 330\nvoid main() { nothing; }";"##;
    let checked = "GLuint s = glCreateShader(GL_VERTEX_SHADER); glShaderSource(s, 1, &text, 0); glCompileShader(s);
        GLint ok; glGetShaderiv(s, GL_COMPILE_STATUS, &ok);";
    let shrinks = "glBindBuffer(GL_ARRAY_BUFFER, data); glBufferData(GL_ARRAY_BUFFER, 4, NULL, GL_STREAM_DRAW);";
    let sized_format =
        "GLubyte texel[4]; glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 1, 1, 0, GL_RGBA8, GL_UNSIGNED_BYTE, texel);";
    for (calls, more, claim, verdict) in [
        (
            format!("{broken}{checked}"),
            "check.c = { of = 'ok', equals = 1 }",
            "outcome = 'compile-error'",
            "reproduced",
        ),
        (
            format!("{broken}glCreateShaderProgramv(GL_VERTEX_SHADER, 1, &text);"),
            "",
            "outcome = 'compile-error'",
            "reproduced",
        ),
        (sized_format.into(), "", "outcome = 'gl-error'", "reproduced"),
        ("int a = 1;".into(), "check.overflow = { of = 'a', equals = 2 }", "message = 'overflow'", "unclear"),
        ("glEnable(1);".into(), "", "outcome = 'gl-error', message = 'a.toml'", "not-reproduced"),
        (
            shrinks.into(),
            "buffer.data.fill = [1, 2]\ncheck.c = { of = 'data', equals = 1 }",
            "outcome = 'gl-error'",
            "untested",
        ),
    ] {
        sandbox.write("a.toml", format!("{more}\nclaim = [{{ says = 'So', {claim} }}]\npass.a.calls = '''{calls}'''"));
        assert_eq!(verdicts(&sandbox.run("run a.toml --quick --size 4x4 --json").json()), [verdict], "{calls}");
    }
}
