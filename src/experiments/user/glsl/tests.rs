use super::*;
use crate::gpu::{Gpu, ShaderFiles, Stage};

fn source(text: &str) -> Source {
    Source::load(&mut Files::default(), Path::new("a.frag"), text, [1, usize::MAX]).unwrap()
}

#[test]
fn only_a_real_use_counts() {
    for (text, expected) in [
        ("// N\n/* N\n N */ int NN;", Use::Never),
        ("#ifndef N\n#define N 4\n#endif", Use::Never),
        ("const int A = 1, N = 4;", Use::Never),
        ("#ifdef N\n#endif\n#if defined(N)\n#endif", Use::Presence),
        ("#define M \\\n (N * 2)", Use::Value),
        ("const int N = 4; float a[N];", Use::Value),
    ] {
        assert_eq!(source(text).tokens.use_of("N"), expected, "{text}");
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
    ] {
        let (files, defines) = (&ShaderFiles::default(), &[("N".to_owned(), value.to_owned())].into());
        let dressing = Dressing { files, capabilities: gpu.capabilities(), defines, salt: None };
        let dressed = source(&format!("#version 330\n{text}")).dressed(Stage::Fragment, &dressing).unwrap().text();
        assert_eq!(dressed.split_whitespace().skip(2).collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn no_text_makes_it_panic() {
    let (gpu, mut random) = (Gpu::headless(None).unwrap(), fastrand::Rng::with_seed(1));
    let pieces: Vec<&str> =
        "const |N|=|,|;|(|)|{|}|[|\n|#|define |version |layout|in |\\|/*|*/|é|1.|vec2 ".split('|').collect();
    let (files, defines) = (&ShaderFiles::default(), &[("N".to_owned(), "1".to_owned())].into());
    let dressing = Dressing { files, capabilities: gpu.capabilities(), defines, salt: None };
    for _ in 0..5000 {
        let source = source(&(0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>());
        assert!(source.dressed(Stage::Fragment, &dressing).unwrap().text().starts_with("#version"));
        screen_shader(&source, &dressing).unwrap();
    }
}
