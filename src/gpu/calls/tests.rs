//! Seeded snippets on a real driver. A pointer that got past the checks would meet a guard page, and end the tests.

use fastrand::Rng;

use super::*;
use crate::calls::{Command, Inputs, compile};
use crate::glsl::Text;
use crate::gpu::{Format, Profile};

struct Bench(Gpu, Texture);

fn compiled(passes: &[&str]) -> Result<Program> {
    let texts = Vec::from_iter(passes.iter().map(|text| Text::of_file("a.c".as_ref(), (*text).into())));
    compile(&Inputs {
        passes: texts.iter().collect(),
        defines: &Default::default(),
        objects: Vec::new(),
        numbers: &[],
        is_embedded: false,
    })
}

impl Bench {
    fn new(profile: Profile) -> Self {
        let gpu = Gpu::headless(None).unwrap().with_profile(profile).unwrap();
        let screen = Texture::new(&gpu, "screen", Format::Rgba8, glam::UVec2::splat(16)).unwrap();
        Self(gpu, screen)
    }

    fn start(&self, passes: &[&str]) -> Result<Interpreter> {
        Interpreter::new(&self.0, compiled(passes)?.into(), &self.1)
    }

    fn pass(&self, calls: &mut Interpreter, place: usize) -> Result<()> {
        calls.run(place, &self.1, std::iter::empty())
    }

    /// Gives the values of `out`.
    fn run(&self, text: &str) -> Result<Vec<f64>> {
        let mut calls = self.start(&[text])?;
        self.pass(&mut calls, 0)?;
        calls.program.variables.get("out").map_or(Ok(Vec::new()), |out| calls.values_of(*out))
    }
}

#[test]
fn what_reaches_past_an_array_is_refused_and_its_neighbour_runs() {
    let bench = Bench::new(Profile::Compatibility);
    let buffer = "GLuint b; glGenBuffers(1, &b); glBindBuffer(GL_ARRAY_BUFFER, b); glBufferData(GL_ARRAY_BUFFER, 8, NULL, GL_STATIC_DRAW);";
    let mapped = format!("{buffer} char *p = glMapBuffer(GL_ARRAY_BUFFER, GL_READ_WRITE);");
    let arrays = "float v[6]; glVertexPointer(2, GL_FLOAT, 0, v); glEnableClientState(GL_VERTEX_ARRAY);";
    // `@` is first the one and then the other.
    for (text, [fits, reaches], cause) in [
        ("int a[2]; a[@] = 1;".to_owned(), ["1", "2"], "`a` has 0 from there"),
        ("int a[2], b[2]; int x = b[@];".into(), ["0", "-1"], "byte -4 of `b`"),
        ("char a[4]; memcpy(a, \"abcd\", @);".into(), ["4", "5"], "needs 5 bytes"),
        ("char a[4]; memset(a, 0, @);".into(), ["4", "-1"], "needs -1 bytes"),
        ("int x, *p = @; *p = 1;".into(), ["&x", "(int *)4096"], "none of the calls' arrays"),
        ("GLuint a[2]; glGenTextures(@, a);".into(), ["2", "3"], "as `textures`"),
        ("GLint a[@]; glGetIntegerv(GL_VIEWPORT, a);".into(), ["4", "3"], "more than the 12 bytes"),
        ("float a[@]; glLightfv(GL_LIGHT0, GL_DIFFUSE, a);".into(), ["4", "3"], "needs 16 bytes"),
        ("char a[@] = \"ab\"; glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, -1, a);".into(), ["3", "2"], "no zero"),
        (
            "const char *t = \"ab\"; int n = @; glShaderSource(glCreateShader(GL_VERTEX_SHADER), 1, &t, &n);".into(),
            ["2", "9"],
            "needs 9",
        ),
        (
            "GLsync s = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0); glDeleteSync(s + @);".into(),
            ["0", "1"],
            "no living sync",
        ),
        (format!("{mapped} p[@] = 1;"), ["7", "8"], "the mapping has 0"),
        (format!("{mapped} @; p[0] = 1;"), ["", "glUnmapBuffer(GL_ARRAY_BUFFER)"], "has ended"),
        (format!("{mapped} @; p[0] = 1;"), ["", "glDeleteBuffers(1, &b)"], "has ended"),
        (format!("{mapped} @; p[0] = 1;"), ["", "glNamedBufferData(b, 8, NULL, GL_STATIC_DRAW)"], "has ended"),
        (
            format!("{buffer} *(char *)glMapBufferRange(GL_ARRAY_BUFFER, 0, 8, @) = 1;"),
            ["GL_MAP_WRITE_BIT", "GL_MAP_READ_BIT"],
            "only for reading",
        ),
        (format!("{arrays} glDrawArrays(GL_POINTS, 1, @);"), ["2", "3"], "vertices 1 to 3"),
        (
            format!("{arrays} GLubyte i[] = {{0, @}}; glDrawElements(GL_POINTS, 2, GL_UNSIGNED_BYTE, i);"),
            ["2", "3"],
            "0 to 3",
        ),
        (
            format!("{arrays} GLubyte i[2]; glDrawElements(GL_POINTS, @, GL_UNSIGNED_BYTE, i);"),
            ["2", "3"],
            "needs 3 bytes",
        ),
        (
            format!(
                "{arrays} GLubyte i[] = {{0, 255}}; @(GL_PRIMITIVE_RESTART_FIXED_INDEX); glDrawElements(GL_POINTS, 2, GL_UNSIGNED_BYTE, i);"
            ),
            ["glEnable", "glDisable"],
            "0 to 255",
        ),
        (
            "GLubyte i[1]; glDrawElements(GL_POINTS, 1, GL_UNSIGNED_BYTE, @);".into(),
            ["i", "(void *)64"],
            "no buffer is bound",
        ),
        ("@; glDrawArrays(GL_POINTS, 0, 1);".into(), ["", "glEnableVertexAttribArray(3)"], "has no buffer"),
        (
            format!(
                "{buffer} glVertexPointer(2, GL_FLOAT, 0, (void *)4); glEnableClientState(GL_VERTEX_ARRAY); @; glDrawArrays(GL_POINTS, 0, 0);"
            ),
            ["", "glDeleteBuffers(1, &b)"],
            "has no buffer",
        ),
        (
            "char a[@]; glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 2, 2, 0, GL_RGBA, GL_UNSIGNED_BYTE, NULL); \
             glGetTexImage(GL_TEXTURE_2D, 0, GL_RGB, GL_UNSIGNED_BYTE, a);"
                .into(),
            ["14", "13"],
            "needs 14 bytes",
        ),
    ] {
        bench.run(&text.replace('@', fits)).unwrap_or_else(|error| panic!("{text}: {error:#}"));
        let error = bench.run(&text.replace('@', reaches)).expect_err(&text);
        assert!(
            error.is::<Refused>() && error.to_string().starts_with("a.c:1: ") && error.to_string().contains(cause),
            "{text}: {error:#}"
        );
    }
    for call in
        ["glDebugMessageCallback(0, 0)", "glCallLists(1, 0, 0)", "glProgramBinary(1, 0, 0, 0)", "glGetPointerv(0, 0)"]
    {
        let error = compiled(&[&format!("{call};")]).err().unwrap().to_string();
        assert!(error.contains(&format!("`{}` is refused", call.split('(').next().unwrap())), "{error}");
    }
}

#[test]
fn a_transfer_of_pixels_needs_just_the_bytes_that_the_driver_writes() {
    let (bench, mut random) = (Bench::new(Profile::Core), Rng::with_seed(1));
    let kinds = [
        "GL_RED, GL_UNSIGNED_BYTE",
        "GL_RGB, GL_UNSIGNED_BYTE",
        "GL_RGB, GL_UNSIGNED_SHORT_5_6_5",
        "GL_RG, GL_SHORT",
        "GL_BGRA, GL_FLOAT",
    ];
    for _ in 0..60 {
        let [width, height, depth] = [(); 3].map(|()| random.u32(1..6));
        let mut text = format!(
            "glTexImage3D(GL_TEXTURE_3D, 0, GL_RGBA8, {width}, {height}, {depth}, 0, GL_RGBA, GL_FLOAT, (float *)zeros);"
        );
        text += &format!("glPixelStorei(GL_PACK_ALIGNMENT, {}); glClear(GL_COLOR_BUFFER_BIT);", 1 << random.u32(0..4));
        for (name, least) in
            [("ROW_LENGTH", width), ("IMAGE_HEIGHT", height), ("SKIP_PIXELS", 0), ("SKIP_ROWS", 0), ("SKIP_IMAGES", 0)]
        {
            text += &format!(
                "glPixelStorei(GL_PACK_{name}, {});",
                if random.bool() { 0 } else { least + random.u32(0..4) }
            );
        }
        let kind = random.choice(kinds).unwrap();
        let call = if random.bool() {
            format!("glReadPixels(0, 0, {width}, {height}")
        } else {
            "glGetTexImage(GL_TEXTURE_3D, 0".into()
        };
        let run = |bytes| {
            bench.run(&format!(
                "float zeros[500]; GLubyte out[{bytes}]; memset(out, 1, {bytes}); {text} {call}, {kind}, out);"
            ))
        };
        let needed = run(20_000).unwrap().iter().rposition(|byte| *byte != 1.0).unwrap() + 1;
        assert!(
            run(needed).is_ok() && (needed == 1 || run(needed - 1).unwrap_err().is::<Refused>()),
            "{text} {call} {kind}: {needed}"
        );
    }
}

#[test]
fn a_stated_length_does_not_stand_in_for_the_size_of_the_pixels() {
    let bench = Bench::new(Profile::Compatibility);
    let read = |bytes: u32| {
        bench.run(&format!("GLubyte out[{bytes}]; glReadnPixels(2, -1, 2, 2, GL_RGB, GL_UNSIGNED_BYTE, {bytes}, out);"))
    };
    assert!(read(14).is_ok() && read(13).unwrap_err().is::<Refused>());
}

#[test]
fn calls_that_behave_until_they_are_trusted_are_still_refused() {
    let bench = Bench::new(Profile::Compatibility);
    let start = "int round; GLuint b; glGenBuffers(1, &b); glBindBuffer(GL_PIXEL_PACK_BUFFER, b); glBufferData(GL_PIXEL_PACK_BUFFER, 64, NULL, GL_STATIC_READ);";
    let turn = "glBindBuffer(GL_PIXEL_PACK_BUFFER, ++round < 20 ? b : 0); glReadPixels(0, 0, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, (void *)16);";
    let mut calls = bench.start(&[start, turn]).unwrap();
    bench.pass(&mut calls, 0).unwrap();
    calls.is_careful = false;
    let mut round = || (calls.next_round(), bench.pass(&mut calls, 1).is_ok()).1;
    assert_eq!((1..30).find(|_| !round()), Some(20));
}

#[test]
fn a_tape_does_what_interpreting_does_and_is_played_only_where_it_would() {
    let bench = Bench::new(Profile::Core);
    let start = "int round, seen, source[1], each[2], out[30]; GLuint b; glGenBuffers(1, &b);
        glBindBuffer(GL_ARRAY_BUFFER, b); glBufferData(GL_ARRAY_BUFFER, 8, NULL, GL_STATIC_DRAW);";
    let look = "glGetBufferSubData(GL_ARRAY_BUFFER, 4, 4, out + round++); memset(each, 0, 8); glBufferSubData(GL_ARRAY_BUFFER, 0, 8, each);";
    for (change, value, played) in [
        ("", "source[0] + seen + i", true),
        ("if (round == 12) seen = 5;", "seen + i", true),
        ("if (round == 12) source[0] = 7;", "source[0] + i", true),
        ("", "round + i", false),
        ("", "source[0]++", false),
    ] {
        let upload = format!(
            "for (int i = 0; i < 2; i++) each[i] = {value}; glBindBuffer(GL_ARRAY_BUFFER, b); glBufferSubData(GL_ARRAY_BUFFER, 0, 8, each);"
        );
        let [interpreted, taped] = [30, ROUNDS_TO_TRUST + 1].map(|careful_rounds| {
            let (mut calls, mut was_played) = (bench.start(&[start, change, &upload, look]).unwrap(), false);
            bench.pass(&mut calls, 0).unwrap();
            for round in 0..30 {
                calls.next_round();
                calls.is_careful = round < careful_rounds;
                bench.pass(&mut calls, 1).unwrap();
                let plays = !calls.is_careful && calls.play(2, &Rc::clone(&calls.entries)[2]);
                was_played |= plays;
                (2 + usize::from(plays)..4).for_each(|place| bench.pass(&mut calls, place).unwrap());
            }
            (calls.values_of(calls.program.variables["out"]).unwrap(), was_played)
        });
        assert!(
            interpreted.0[29] > 0.0 && (&taped.0, taped.1) == (&interpreted.0, played),
            "{change} {value}: {taped:?}"
        );
    }
}

#[test]
fn damaged_c_is_refused_with_its_line_or_compiled() {
    let sample = "#define N(x) (x + 1)\nconst int n = N(2); static float a[n][2] = {{1, 2.5f}, 3}, *p = &a[1][0];\nchar s[] = \"a\\n\" R\"(b)\";\n\
        for (int i = 0; i < n && !p[i]; i++) { if (i % 2) continue; else a[i][1] += (float)sizeof(s) * -i; }\n\
        do { glUniform2fv(n > 1 ? 'a' : ~0u, 1, a[0]); } while (0); /* it's */ memcpy(p, s, 1 << 1);\n";
    compiled(&[sample]).unwrap();
    let deep =
        ["(", "-", "if (1) ", "1 ? 1, ", "a = ", "{", "(int)", "if (1) 1, 1; else ", "sizeof ", "a[", "(int){1} + "]
            .map(|own| own.repeat(5000));
    let damaged =
        crate::testing::damaged_copies(sample.as_bytes()).map(|(_, bytes)| crate::text::with_plain_lines(&bytes));
    for text in damaged.chain(deep) {
        if let Err(error) = compiled(&[&text]) {
            assert!(format!("{error:#}").starts_with("a.c"), "{text:.300}: {error:#}");
        }
    }
}

/// Most arguments are plausible, since a call that the driver refuses follows no pointer.
fn random_call(command: &Command, random: &mut Rng) -> String {
    let argument = |own: &crate::calls::Parameter, random: &mut Rng| {
        let pool = match own.name {
            // Addresses differ from run to run, so they are never taken as data.
            _ if own.stars > 1 => "small large NULL texts texts",
            _ if own.stars > 0 => "tiny small small+1 large large+4090 NULL (void*)8 mapped text",
            // Mesa 22.3 reads outside its own memory when an index is outside the stated range.
            "start" => "0",
            "end" => "65535",
            "target" => {
                "GL_TEXTURE_2D GL_TEXTURE_2D GL_TEXTURE_3D GL_ARRAY_BUFFER GL_ELEMENT_ARRAY_BUFFER GL_PIXEL_PACK_BUFFER GL_PIXEL_UNPACK_BUFFER"
            }
            "format" | "internalformat" => "GL_RGBA GL_RGB GL_RED",
            "type" => "GL_UNSIGNED_BYTE GL_FLOAT GL_UNSIGNED_SHORT",
            "mode" => "GL_POINTS GL_TRIANGLES",
            "access" => "GL_READ_WRITE GL_MAP_WRITE_BIT",
            "usage" => "GL_STATIC_DRAW",
            "pname" | "array" => {
                "GL_VIEWPORT GL_TEXTURE_BORDER_COLOR GL_UNPACK_ROW_LENGTH GL_PACK_SKIP_ROWS GL_MODELVIEW_MATRIX GL_BUFFER_SIZE GL_AMBIENT \
                 GL_VERTEX_ARRAY GL_COLOR_ARRAY GL_CURRENT_VERTEX_ATTRIB GL_COMPRESSED_TEXTURE_FORMATS"
            }
            "level" | "border" | "xoffset" | "yoffset" | "zoffset" | "location" => "0",
            "program" => "program",
            // Mesa 22.3 lets the sum of `first` and `count` wrap, and crashes on a negative count of bindings, even with no pointer.
            _ if own.kind == "uint32" || command.name.starts_with("glBind") => "0 1 1 2 3 4 7 40",
            _ => "0 1 1 2 3 4 7 40 -1",
        };
        random.choice(Vec::from_iter(pool.split(' '))).unwrap()
    };
    format!(
        "{}({});",
        command.name,
        Vec::from_iter(command.parameters.iter().map(|own| argument(own, random))).join(", ")
    )
}

#[test]
fn random_calls_crash_nothing() {
    const START: &str = "char tiny[1], small[12], large[4096], text[] = \"a\"; const char *texts[] = {text}; GLuint buffers[4], textures[4];
        glGenBuffers(4, buffers); glGenTextures(4, textures); memset(large, 3, 4096);
        glBindBuffer(GL_COPY_READ_BUFFER, buffers[0]); glBufferData(GL_COPY_READ_BUFFER, 64, large, GL_STATIC_DRAW);
        void *mapped = glMapBuffer(GL_COPY_READ_BUFFER, GL_READ_WRITE);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 9, 9, 0, GL_RGBA, GL_UNSIGNED_BYTE, large);
        const char *code = \"uniform mat4 m[9]; void main() { gl_Position = m[int(gl_Vertex.x)] * gl_Color; }\";
        GLuint program = glCreateShaderProgramv(GL_VERTEX_SHADER, 1, &code); glUseProgram(program);";
    let seeds = std::env::var("VITRO_MUTATIONS").map_or(400, |own| own.parse().unwrap()) / 20;
    let (mut ran, mut refused) = (0, 0);
    for seed in 0..seeds {
        let (bench, mut random) = (Bench::new(Profile::Compatibility), Rng::with_seed(seed));
        let is_there = |own: &&Command| {
            own.providers("compatibility").any(|own| bench.0.capabilities().offers(own)) && Takes::of(own).is_ok()
        };
        let has_pointer = |own: &&Command| own.parameters.iter().any(|own| own.stars > 0);
        let all = Vec::from_iter(
            REGISTRY
                .commands
                .values()
                .filter(is_there)
                .filter(|own| has_pointer(own) || own.has("Buffer|Draw|Store|ClientState|AttribArray")),
        );
        let often = Vec::from_iter(
            all.iter().filter(|own| own.has("Pointer|glDraw|ClientState|Pixel|TexImage|glBindBuffer")).copied(),
        );
        let calls =
            Vec::from_iter((0..400).map(|place| {
                random_call(random.choice(if place % 2 == 0 { &all } else { &often }).unwrap(), &mut random)
            }));
        let mut interpreter =
            bench.start(&Vec::from_iter([START].into_iter().chain(calls.iter().map(String::as_str)))).unwrap();
        bench.pass(&mut interpreter, 0).unwrap();
        for (call, place) in calls.iter().zip(1..) {
            println!("seed {seed}: {call}");
            let outcome = bench.pass(&mut interpreter, place);
            (ran, refused) =
                (ran + u64::from(outcome.is_ok()), refused + u64::from(outcome.is_err_and(|own| own.is::<Refused>())));
            _ = interpreter.gpu.check("");
        }
    }
    assert!(ran > seeds * 30 && refused > seeds * 30, "{ran} ran, and {refused} were refused");
}
