use std::process::Command;

use anyhow::Result;

use super::screen::screen_shader;
use super::*;
use crate::description::{Files, Source};
use crate::glsl::{Text, Use, joined, tokenise};
use crate::gpu::{Gpu, ShaderFiles, Stage};

fn load(text: &str) -> Result<Source> {
    let text = Text::of_file("a.frag".as_ref(), text.into());
    Source::load(&mut Files::default(), vec![text], Stage::Fragment, &["N".into()])
}

fn adapted(gpu: &Gpu, text: &str, value: &str) -> Result<Adapted> {
    let (shader_files, files, defines) =
        (&ShaderFiles::default(), &Files::default(), &[("N".into(), value.into())].into());
    load(text)?.adapted(Stage::Fragment, &Target { gpu, shader_files, files, defines, salt: None, is_fed: false })
}

#[test]
fn only_a_real_use_counts() {
    for (text, expected) in [
        ("// N\n/* N\n N */ int NN;", Use::Never),
        ("#ifndef N\n#define N 4\n#endif", Use::Never),
        ("const int A = 1, N = 4;", Use::Never),
        ("#if 0\nfloat a[N];\n#elif defined(NEVER) && N\nfloat b;\n#endif", Use::Value),
        ("#if 0\nfloat a[N];\n#endif", Use::Never),
        ("#ifdef GL_ARB_gpu_shader5\n#define ON 1\n#endif\n#if ON\nfloat a[N];\n#endif", Use::Value),
        ("#ifdef N\n#endif\n#if defined(N)\n#endif", Use::Presence),
        ("#define M \\\n (N * 2)", Use::Value),
        ("const int N = 4; float a[N];", Use::Value),
    ] {
        assert_eq!(load(text).unwrap().possible.use_of("N"), expected, "{text}");
    }
}

#[test]
fn a_set_value_replaces_the_shaders_own_and_keeps_its_type() {
    let gpu = Gpu::headless(None).unwrap();
    for (text, value, expected) in [
        ("#define N \\\n 4\nint a[N];", "8", "#define N 8 int a[N];"),
        ("#define N 0.5 // half\nf(N);", "3", "#define N 3.0 // half f(N);"),
        ("const highp uint N = 4u; f(N);", "8", "#define N 8u f(N);"),
        ("const int N = max(1, 2), B = N;", "8", "#define N 8 const int B = N;"),
        ("const float A = 1.0, N = 2.0; f(N);", "8", "#define N 8.0 const float A = 1.0 ; f(N);"),
        ("const bool N = true; f(N == N);", "0", "#define N bool(0) f(N == N);"),
        ("#define N\n#ifdef N\n#endif", "0", "#ifdef N #endif"),
        ("uniform int N; f(N);", "8", "uniform int N; f(N);"),
        ("#if 0\nuniform int N;\n#endif\nf(N);", "8", "#define N 8 #if 0 uniform int N; #endif f(N);"),
    ] {
        let text = adapted(&gpu, &format!("#version 330\n{text}"), value).unwrap().text.text();
        assert_eq!(text.split_whitespace().skip(2).collect::<Vec<_>>().join(" "), expected);
    }
    let before = "#define PI 3.14\nconst float K = 1.0; const int L = 2; uniform vec2 size; uniform int list[2];";
    for (own, expected) in [
        ("(2.0 * 2.0)", "4.0"),
        ("1e-3", "4.0"),
        ("2 * PI", "4.0"),
        ("-K", "4.0"),
        ("size.x / 2", "4.0"),
        ("sqrt(2)", "4.0"),
        ("max(1, K)", "4.0"),
        ("float(L) / 2", "4.0"),
        ("(K > 0.5 ? 1 : 2)", "4"),
        ("int(K * 2.0) + list[int(0.5)]", "4"),
        ("0x1E + L", "4"),
        ("(1u << 4)", "4u"),
        ("1.0lf", "double(4)"),
        ("vec3(1, 2, 3)", "vec3(4)"),
        ("true", "bool(4)"),
    ] {
        for text in [format!("#define N {own}"), format!("#ifndef N\n#define N {own}\n#endif")] {
            let text = adapted(&gpu, &format!("#version 400\n{before}\n{text}\nf(N);"), "4").unwrap().text.text();
            assert_eq!(text.lines().nth(1).unwrap(), format!("#define N {expected}"), "{own}");
        }
    }
}

#[test]
fn conditions_on_the_drivers_macros_are_decided_by_the_driver() {
    let gpu = Gpu::headless(None).unwrap();
    let text = "#version 330\n#if __VERSION__ == 330 && defined GL_ARB_separate_shader_objects\nyes\n#endif\n\
        #if defined(GL_ES) || defined(GL_ARB_texture_float) || __MINE__\nno\n#endif";
    assert_eq!(joined(&adapted(&gpu, text, "").unwrap().tokens.code, " "), "yes");
    assert_eq!(gpu.take_debug_messages(), Vec::<String>::new());
}

/// Khronos's reference compiler is the oracle.
#[test]
fn generated_directives_give_the_reference_compilers_tokens() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut pick = |options: &[&'static str]| options[random.usize(..options.len())];
    let mut text =
        "#version 450\n#define CAT(a, b) a ## b\n#define TWICE(x) x x\n#define ID(x) x\n#define SELF SELF + 1\n"
            .to_owned();
    for _ in 0..300 {
        let mut condition = || {
            let operands =
                ["A", "B", "0", "3", "010", "0x10", "-2", "!A", "~B", "defined(C)", "defined A", "(A - B)", "ID(B)"];
            let operators = ["+", "-", "*", "<", ">=", "==", "!=", "&&", "||", "&", "|", "^"];
            [pick(&operands), pick(&operators), pick(&operands), pick(&operators), pick(&operands)].join(" ")
        };
        let (first, second) = (condition(), condition());
        let mut body = || {
            let name = pick(&["A", "B"]);
            let code = [
                "A B C",
                "CAT(x, 1)",
                "TWICE(ID(A))",
                "ID(ID)(B)",
                "SELF",
                "ID((1, 2))",
                "TWICE(\nC\n)",
                "CAT(I, D)(A)",
                "ID",
            ];
            let extra = pick(&["", "#undef C\n#define C c\n", "#undef C\n", "#ifndef C\nwithout\n#endif\n"]);
            format!("#undef {name}\n#define {name} {}\n{extra}{} ;\n", pick(&["0", "1", "7", "(2 + 3)"]), pick(&code))
        };
        text += &format!("#if {first}\n{}#elif {second}\n{}#else\n{}#endif\n", body(), body(), body());
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.frag"), &text).unwrap();
    let reference = Command::new("glslangValidator").args(["-E", "a.frag"]).current_dir(&folder).output().unwrap();
    assert!(reference.status.success(), "{reference:?}");
    let theirs = String::from_utf8(reference.stdout).unwrap().replacen("#version 450", "", 1);
    assert_eq!(joined(&load(&text).unwrap().possible.code, " "), joined(&tokenise(&theirs, 0), " "));
}

#[test]
fn macros_without_end_are_refused() {
    let doubling = String::from_iter((0..40).map(|level| format!("#define M{level} M{0} M{0}\n", level + 1)));
    let nested = format!("#define F(x) x\n{}", "F(".repeat(1000));
    for (text, limit) in [(doubling + "M0", "tokens in all"), (nested, "levels of arguments")] {
        assert!(format!("{:#}", load(&text).err().unwrap()).contains(limit));
    }
}

#[test]
fn no_text_makes_it_panic() {
    let (gpu, mut random) = (Gpu::headless(None).unwrap(), fastrand::Rng::with_seed(1));
    let pieces = "const |N|=|,|;|(|)|{|}|[|]|\n|#|\n#define |\n#if |\n#else\n|\n#endif\n|version |layout|in |out |struct |##|\\|/*|*/|é|1.|\
        vec2 |mat2 |gl_TexCoord|gl_FragData|?|defined |\n#include ";
    let pieces: Vec<&str> = pieces.split('|').collect();
    let mut taken = 0;
    for _ in 0..10_000 {
        let text: String = (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        if let Ok(shader) = adapted(&gpu, &text, "1") {
            assert!(screen_shader(&shader, &ShaderFiles::default()).unwrap().text().starts_with("#version"));
            taken += 1 + shader.outputs(|_| true).len();
        }
    }
    assert!(taken > 5000);
}
