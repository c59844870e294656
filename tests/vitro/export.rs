//! Exports are built and run. They share no code with vitro, so each checks the other.

use std::process::Command;

use fastrand::Rng;

use crate::support::{Ran, Sandbox, cases};
use crate::user_files::{examples, in_project};

/// The flags make the compiler the linter of what vitro writes.
fn exported(sandbox: &Sandbox, arguments: &str, flags: &str) -> Ran {
    _ = std::fs::remove_dir_all(sandbox.path("out"));
    sandbox.run(&format!("export {arguments} -o out")).expect(0);
    let run = |program: &str, arguments: &str| {
        Ran::from(
            Command::new(program).args(arguments.split_whitespace()).current_dir(sandbox.path("out")).output().unwrap(),
        )
    };
    run("cc", &format!("main.c -lEGL -lm {flags}")).expect(0);
    run(sandbox.path("out/a.out").to_str().unwrap(), "")
}

#[track_caller]
fn assert_holds(sandbox: &Sandbox, arguments: &str) -> String {
    let output = exported(sandbox, arguments, "-Wall -Wextra -Werror -Wno-unused").expect(0).output;
    assert!(output.contains(": ok") && !output.contains("wrong"), "{arguments}: {output}");
    output
}

#[test]
fn every_example_holds_as_c_in_its_first_and_its_last_case() {
    let sandbox = Sandbox::new();
    for arguments in examples().chain([in_project("tests/fixtures/format-1/experiment.toml")]) {
        let output = assert_holds(&sandbox, &arguments);
        let is_untimed = ["block-layout", "filter-steps", "lost-draw"].iter().any(|name| arguments.contains(name));
        assert!(is_untimed || output.contains("ms by the wall clock"), "{output}");
        let record = sandbox.json(&format!("inspect {arguments} --quick"));
        let last = cases(&record).last().unwrap()["params"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(axis, _)| !axis.starts_with("primer"));
        let choices = String::from_iter(last.map(|(axis, value)| format!(" --set {axis}={value}")));
        assert_holds(
            &sandbox,
            &format!("{}{choices}", shlex::try_quote(&shlex::split(&arguments).unwrap()[0]).unwrap()),
        );
    }
}

#[test]
fn calls_in_every_context_hold_or_fail_as_in_vitro() {
    let (sandbox, fixture) = (Sandbox::new(), |name| in_project(&format!("tests/fixtures/calls/{name}")));
    for name in ["divisor.toml", "embedded.toml", "old-style.toml", "storage-flags.toml", "halves.shader_test"] {
        assert!(exported(&sandbox, &fixture(name), "").expect(0).output.contains(": ok"), "{name}");
    }
    assert!(
        exported(&sandbox, &fixture("halves-wrong.shader_test"), "").expect(1).output.contains("value 0 is 1, not 0")
    );
    assert!(
        exported(&sandbox, &(fixture("refused-call.toml") + " --set ALIGN=3"), "").expect(1).output.contains("0x0501")
    );
    sandbox.run(&format!("export {} -o refused", fixture("too-short.c"))).expect(2).saying(&["glBufferData"]);
    assert!(!sandbox.path("refused").exists());
}

#[test]
fn a_variant_that_differs_from_the_first_fails_and_names_stay_text() {
    let sandbox = Sandbox::new();
    let file = "axis.size = '4x4'\ncheck.\"a\\\"); exit(7); /*\\\\\".same_across = 'variant'\nvariant.a.define.V = 1\nvariant.b.define.V = 0
        pass.\"x\\n#error\\\\\".fragment = 'void main() { gl_FragColor = vec4(V); }'";
    sandbox.write("a.toml", file);
    assert_holds(&sandbox, "a.toml");
    assert!(exported(&sandbox, "a.toml --set variant=b", "").expect(1).output.contains("value 0 is 0, not 1"));
}

#[test]
fn technique_files_draw_vitros_picture() {
    let sandbox = Sandbox::new();
    sandbox.run("new mine.toml --from weighted").expect(0);
    for technique in ["mine.toml --set precision=half", "moments --set scene=sandwich", "k-buffer"] {
        assert_holds(&sandbox, &format!("{technique} --size 64x48"));
    }
    sandbox.run("export tuned --size 16x16 -o tuned").expect(2).saying(&["only one that is a file"]);
}

/// Without what C leaves undefined, given that signed numbers wrap.
fn expression(random: &mut Rng, depth: u32) -> String {
    const TYPES: [&str; 9] =
        ["signed char", "GLubyte", "short", "GLushort", "int", "unsigned", "long long", "size_t", "bool"];
    let mut inner = || expression(random, depth.saturating_sub(1));
    let [one, other, third] = if depth == 0 { Default::default() } else { [inner(), inner(), inner()] };
    match random.u32(0..if depth == 0 { 1 } else { 9 }) {
        0 => random
            .choice([
                "a",
                "b",
                "c[1]",
                "*p",
                "7",
                "0xfffffff0",
                "3000000000",
                "5u",
                "'x'",
                "017",
                "sizeof c",
                "GL_RGBA",
            ])
            .unwrap()
            .into(),
        1 => format!("({})({one})", random.choice(TYPES).unwrap()),
        2 => format!("{}({one})", random.choice(["-", "~", "!", "+"]).unwrap()),
        3 => format!("({one} ? {other} : {third})"),
        4 => format!("(({one}) {} (({other}) & 15))", random.choice(["<<", ">>"]).unwrap()),
        5 => format!("(({one}) {} ((({other}) & 255) + 1))", random.choice(["/", "%"]).unwrap()),
        6 => format!("(int)((short)({one}) * f {} (GLubyte)({other}) / 3.0)", random.choice(["+", "-", "<"]).unwrap()),
        _ => format!(
            "{one} {} {other}",
            random.choice(["+", "-", "*", "&", "|", "^", "<", ">=", "==", "!=", "&&", "||"]).unwrap()
        ),
    }
}

#[test]
fn the_interpreter_computes_what_a_c_compiler_does() {
    let (sandbox, mut random) = (Sandbox::new(), Rng::with_seed(1));
    let mut calls = "int a = -5, out[600], *next = out; GLubyte b = 200; long c[2] = {1, -9000000000}; unsigned u = 3, *p = &u; float f = 0.1f;\n".to_owned();
    for _ in 0..300 {
        let change = random.choice(["a +=", "b *=", "c[1] ^=", "*p -=", "u =", "a = b++ +"]).unwrap();
        let value = expression(&mut random, 3);
        calls += &format!("{{ long long v = {value}; *next++ = v; *next++ = v >> 32; {change} v; }}\n");
    }
    sandbox.write("a.c", calls);
    sandbox.write(
        "a.toml",
        "pass.a = { calls = 'a.c', timed = false }\ncheck.same = { of = 'out', same_across = 'size' }",
    );
    assert!(exported(&sandbox, "a.toml --size 2x2", "-w -fwrapv").expect(0).output.contains(": ok"));
}

#[test]
fn calls_meet_a_window_and_c_as_people_write_it_in_vitro_and_in_an_export() {
    let sandbox = Sandbox::new();
    let window = "GLuint own[2]; glGenFramebuffers(2, own); int side = 0;
        glBindFramebuffer(GL_FRAMEBUFFER, own[side ^= 1]); glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, out);
        out[0] = out[0] == (int)own[1];
        GLenum back = GL_BACK, texture = GL_COLOR_ATTACHMENT0, both[] = {GL_DEPTH, GL_STENCIL};
        glDrawBuffers(1, &back); out[1] = glGetError() != 0;
        glDeleteFramebuffers(2, own); glClear(GL_COLOR_BUFFER_BIT);
        glDrawBuffers(1, &back); glInvalidateFramebuffer(GL_FRAMEBUFFER, 2, both);
        glGetFramebufferAttachmentParameteriv(GL_FRAMEBUFFER, GL_DEPTH, GL_FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE, out + 2);
        out[2] = out[2] == 24 && glGetError() == 0;
        glDrawBuffers(1, &texture); out[3] = glGetError() != 0;
        glGetIntegerv(GL_READ_FRAMEBUFFER_BINDING, out + 4); out[4] = out[4] == 0;";
    let language = r##"const GLenum other = 1, FORMAT = GL_RGBA;
        const int n = 3; float sized[n] = {1, 2, 3};
        static const GLuint once = glCreateProgram();
        { GLubyte white[64]; memset(white, 255, 64); }
        GLubyte black[64], one = 1;
        #define GLSL(...) "#version 330\n" #__VA_ARGS__
        const char *text = GLSL(out vec4 a, b; void main() { a.x += 1.0; b = a; });
        glDeleteProgram(glCreateShaderProgramv(GL_FRAGMENT_SHADER, 1, &text));
        #if FORMAT == GL_BGRA && defined(GL_ARB_buffer_storage) && defined GL_VERSION_4_4 && !defined GL_ES_VERSION_2_0
        out[0] = FORMAT == GL_BGRA;
        #endif
        out[1] = sized[2] == 3; out[2] = glIsProgram(once); out[3] = black[9] + one; out[4] = other;"##;
    for (calls, options) in [(window, ""), (window, "--set context=gles-3.0"), (language, "--set FORMAT=GL_BGRA")] {
        let check = "check.all = { of = 'out', equals = 1 }";
        sandbox.write("a.toml", format!("axis.size = '4x4'\n{check}\npass.a.calls = '''\nGLint out[5];\n{calls}\n'''"));
        let record = sandbox.json(&format!("run a.toml --quick {options}"));
        assert!(cases(&record)[0]["checked"] == true, "{}", record["cases"]);
        assert_holds(&sandbox, &format!("a.toml {options}"));
    }
}

#[test]
fn an_export_shows_a_late_error_and_shaders_that_the_driver_refuses() {
    let sandbox = Sandbox::new();
    sandbox.write("late.toml", "pass.a.calls = 'static int round; if (++round == 8) glEnable(1);'");
    assert!(exported(&sandbox, "late.toml --size 4x4", "").expect(1).output.contains("OpenGL error 0x0500"));
    sandbox.write("broken.frag", "#version 330\nvoid main() { nothing; }");
    assert!(exported(&sandbox, "broken.frag", "").expect(1).output.contains("nothing"));
}
