//! Inputs on which a careless harness would print something false, with their right answers.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, assert_shaders_are_standard, cases};

const SMALL: &str = "--quick --size 64x64";
const HEAD: &str = "#version 430\nin vec2 place;\n";

fn with_fixtures() -> Sandbox {
    let (sandbox, fixtures) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/answers/."));
    assert!(Command::new("cp").arg("-r").arg(fixtures).arg(sandbox.path("")).status().unwrap().success());
    sandbox
}

fn finding<'a>(record: &'a Value, words: &str) -> (&'a str, &'a str) {
    let findings = record["findings"].as_array().unwrap();
    let found = findings.iter().find(|finding| finding["claim"].as_str().unwrap().contains(words));
    let found = found.unwrap_or_else(|| panic!("no `{words}` in {findings:#?}"));
    (found["verdict"].as_str().unwrap(), found["evidence"].as_str().unwrap())
}

/// `different` is part of how they differ.
#[track_caller]
fn assert_compared(sandbox: &Sandbox, files: &str, different: Option<&str>) -> Value {
    let record = sandbox.json(&format!("run {files} {SMALL}"));
    let (verdict, evidence) = finding(&record, "same output");
    assert_eq!(verdict, if different.is_some() { "not-reproduced" } else { "reproduced" }, "{files}: {evidence}");
    assert!(evidence.contains(different.unwrap_or_default()), "{files}: {evidence}");
    record
}

/// A file whose only pass is untimed, and so runs in one process.
fn checked(sandbox: &Sandbox, text: &str) -> Ran {
    sandbox.write("a.toml", format!("axis.size = '8x4'\n[pass.draw]\ntimed = false\n{text}"));
    sandbox.run("run a.toml --json")
}

#[test]
fn a_finding_names_the_cases_that_did_not_run() {
    let sandbox = with_fixtures();
    let claim = "[[claim]]\nsays = 'All are quick.'\nat_most = 1e6\n[[claim]]\nsays = 'The plain one is.'\ncase.variant = 'plain'\nat_most = 1e6";
    sandbox.write("a.toml", sandbox.read("one-case-broken.toml") + claim);
    let record = sandbox.run(&format!("run a.toml {SMALL} --json")).expect(1).json();
    for words in ["draws white", "draws the same", "All are quick"] {
        let (verdict, evidence) = finding(&record, words);
        assert!(
            verdict == "unclear" && evidence.contains("no result for variant=broken (failed)"),
            "{verdict}: {evidence}"
        );
    }
    assert!(!finding(&record, "The plain one").1.contains("broken"));

    sandbox.run("shaders mine").expect(0);
    sandbox.edit(
        "mine/experiments/shared_memory/resample.comp",
        "void main() {",
        "#if CACHE && SLOTS == 96\nbroken\n#endif\nvoid main() {",
    );
    let run = "run resample --quick --set method=cache --set slots=48,96 --set magnification=4 --set rows=1 --glsl mine --json";
    let record = sandbox.run(run).expect(1).json();
    for words in ["Conflicts are rare", "wins its slot", "whoever wins"] {
        let (verdict, evidence) = finding(&record, words);
        assert!(verdict == "unclear" && evidence.contains("no result for slots=96 (failed)"), "{verdict}: {evidence}");
    }
}

#[test]
fn every_quick_sweep_tests_all_that_the_device_allows() {
    let records = Sandbox::new().json("run all --quick");
    let lacking = ["CUDA", "OpenCL", "a driver that shows its assembly", "a driver that reports its free memory"];
    for record in records.as_array().unwrap() {
        for finding in record["findings"].as_array().unwrap() {
            let evidence = finding["evidence"].as_str().unwrap();
            assert!(
                finding["verdict"] != "untested" || lacking.iter().any(|what| evidence.contains(what)),
                "{finding:?}"
            );
            assert!(!evidence.contains("no result for"), "{finding:?}");
        }
        assert!(cases(record).iter().all(|case| case["clock"] != "gpu" || record["device"]["software"] == false));
    }
}

#[test]
fn outputs_are_compared_whole_and_as_they_were_written() {
    let sandbox = with_fixtures();
    assert_compared(&sandbox, "two.frag nine-hundred.frag", Some("is 900.5, not 2.5"));
    assert_compared(&sandbox, "zero.frag nan.frag", Some("is NaN, not 0"));
    assert_compared(&sandbox, "second-target-a.frag second-target-b.frag", Some("in `target 1`"));
    let colour = |rest: &str| format!("out vec4 c; void main() {{ c = vec4(place, 0, 1); {rest} }}");
    for (one, other, different) in [
        (colour("gl_FragDepth = place.x;"), colour("gl_FragDepth = place.y;"), Some("in `gl_FragDepth`")),
        (colour(""), colour("gl_FragDepth = gl_FragCoord.z;"), None),
        (
            colour("if (place.x < 0.5) c = vec4(0);"),
            colour("if (place.x < 0.5) discard;"),
            Some("is left unwritten, not 0"),
        ),
        (colour(""), "out vec3 rgb; out float spare; void main() { rgb = vec3(place, 0); }".into(), None),
        (
            colour(""),
            "void main() { gl_FragData[0] = vec4(place, 0, 1); gl_FragData[2] = vec4(1); }".into(),
            Some("also writes `target 2`"),
        ),
        (
            "out uint n; void main() { n = 70000u; }".into(),
            "out uint n; void main() { n = 70001u; }".into(),
            Some("70001, not 70000"),
        ),
    ] {
        sandbox.write("a.frag", format!("{HEAD}{one}"));
        sandbox.write("b.frag", format!("{HEAD}{other}"));
        assert_compared(&sandbox, "a.frag b.frag", different);
    }

    let across = "[check.alike]\nsame_across = 'variant'\n[variant]\n";
    let bright = format!("{across}a.pass.draw.fragment = 'two.frag'\nb.pass.draw.fragment = 'nine-hundred.frag'");
    assert!(checked(&sandbox, &bright).expect(1).output.contains("is 900.5, not 2.5"));
    checked(&sandbox, &format!("{bright}\n[texture.screen]")).expect(0);
    let deep = "fragment = 'void main() { gl_FragColor = vec4(1); gl_FragDepth = Z; }'\ntarget = ['screen', 'z']\n\
        [texture.z]\nformat = 'depth32f_stencil8'\n";
    let ran = checked(&sandbox, &format!("{deep}{across}a.define.Z = 0.25\nb.define.Z = 0.5")).expect(1);
    assert!(ran.output.contains("in `z`, 32 of 32 values differ"), "{}", ran.output);
}

#[test]
fn a_check_can_expect_nan_and_infinity() {
    let sandbox = Sandbox::new();
    let draw = "fragment = '''\nuniform float zero; out vec4 c;\nvoid main() { c = vec4(uintBitsToFloat(0x7fc00000u), 1.0 / zero, -1.0 / zero, 0.5); }'''\n\
        uniform.zero = 0\n";
    for screen in ["", "[texture.screen]\nformat = 'rgba32f'\n"] {
        for (equals, status) in
            [("[nan, inf, '-inf', 0.5]", 0), ("[nan, inf, inf, 0.5]", 1), ("[0, inf, -inf, 0.5]", 1), ("nan", 1)]
        {
            checked(&sandbox, &format!("{draw}{screen}[check.it]\nequals = {equals}")).expect(status);
        }
    }
}

#[test]
fn equal_shaders_get_the_same_inputs_and_are_called_the_same() {
    let sandbox = with_fixtures();
    for pair in [
        "one-input.frag array-input.frag",
        "renamed-sampler-a.frag renamed-sampler-b.frag",
        "one-channel-a.comp one-channel-b.comp",
        "plain-include.frag pragma-include.frag",
    ] {
        assert_compared(&sandbox, pair, None);
    }
    let compute = |size: u32, blocks: [&str; 3], [a, b, sum]: [&str; 3]| {
        let blocks = blocks.map(|block| format!("layout(std430, binding = {block}\n")).concat();
        format!(
            "#version 430\nlayout(local_size_x = {size}) in;\n{blocks}void main() {{ uint i = gl_GlobalInvocationID.x; if (i < 4000u) {sum}[i] = {a}[i] - {b}[i]; }}"
        )
    };
    sandbox.write(
        "a.comp",
        compute(
            64,
            ["0) buffer A { float a[]; };", "1) buffer B { float b[]; };", "2) buffer C { float c[]; };"],
            ["a", "b", "c"],
        ),
    );
    let renamed =
        ["2) buffer Out { float z[]; };", "1) buffer Right { float y[]; };", "0) buffer Left { float x[]; };"];
    sandbox.write("b.comp", compute(96, renamed, ["x", "y", "z"]));
    assert_compared(&sandbox, "a.comp b.comp", None);
    sandbox.write("b.comp", compute(96, renamed, ["y", "x", "z"]));
    assert_compared(&sandbox, "a.comp b.comp", Some("in `C`"));
}

#[test]
fn every_image_format_of_glsl_is_itself() {
    let mut formats =
        vec![("r11f_g11f_b10f".to_owned(), "", 3), ("rgb10_a2".into(), "", 4), ("rgb10_a2ui".into(), "u", 4)];
    for (channels, count) in [("r", 1), ("rg", 2), ("rgba", 4)] {
        for (sizes, prefix) in [("8 16 8_snorm 16_snorm 16f 32f", ""), ("8i 16i 32i", "i"), ("8ui 16ui 32ui", "u")] {
            formats.extend(sizes.split(' ').map(|size| (format!("{channels}{size}"), prefix, count)));
        }
    }
    assert_eq!(formats.len(), 39);
    // One pass stores a 1 in every channel, and the next reads back those that the format has.
    let mut file = "axis.size = '2x2'\nbuffer.Read.count = 4\n".to_owned();
    for (format, prefix, count) in &formats {
        let head = format!("#version 430\\nlayout(local_size_x = 1) in; layout({format}) uniform {prefix}image2D it;");
        let expected = [0, 1, 2, 3].map(|channel| u8::from(channel < *count || channel == 3));
        file += &format!(
            "[variant.{format}]\npass.store = {{ timed = false, groups = 1, compute = \"{head} void main() {{ imageStore(it, ivec2(0), {prefix}vec4(1)); }}\" }}\n\
             pass.load = {{ timed = false, groups = 1, compute = \"{head} buffer Read {{ vec4 read; }}; void main() {{ read = vec4(imageLoad(it, ivec2(0))); }}\" }}\n\
             check.it = {{ of = 'Read', equals = {expected:?} }}\n"
        );
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.toml", file);
    let record = sandbox.json("run a.toml");
    assert!(
        cases(&record).len() == 39 && cases(&record).iter().all(|case| case["checked"] == true),
        "{}",
        record["cases"]
    );
}

#[test]
fn a_shader_is_read_as_its_compiler_reads_it() {
    let sandbox = with_fixtures();
    assert_eq!(sandbox.json(&format!("run set-float.toml --set BANDS=4 {SMALL}"))["cases"][0]["checked"], true);
    for arguments in [
        "braced-default.frag",
        "block-input.frag",
        "unused-include.frag",
        "comment.frag",
        "pack/world/final.fsh --include pack",
    ] {
        let record = sandbox.json(&format!("run {arguments} {SMALL}"));
        assert!(record["cases"][0]["passes"]["draw"].is_number(), "{arguments}");
        assert_eq!(
            (record["warnings"].as_array().unwrap().len(), &record["notes"]),
            (1, &Value::Null),
            "{}",
            record["warnings"]
        );
        assert_shaders_are_standard(&record);
    }
    sandbox.run("run pack/world/final.fsh").expect(2).saying(&["final.fsh:2:1", "--include DIR"]);
    sandbox
        .run("run unused-include.frag --set ON_PHONE=1")
        .expect(2)
        .saying(&["unused-include.frag:3:1", "phone-only.glsl"]);

    for (name, other) in [("one", "two"), ("two", "one")] {
        sandbox.write(
            &format!("{name}.glsl"),
            format!("#ifndef {name}_h\n#define {name}_h\n#include \"{other}.glsl\"\nconst float {name} = 0.5;\n#endif"),
        );
    }
    sandbox.write("secret.glsl", "a private line");
    let ramp = "[check.ramp]\nequals = ['(x + 0.5) / width', '(y + 0.5) / height', 1, 1]\ntolerance = 0.002";
    for (declarations, value) in [
        (
            "#include \"one.glsl\"\n#include \"two.glsl\"\n#if 0\n#include \"secret.glsl\"\n#endif\nin vec2 p;",
            "p * (one + two)",
        ),
        ("#define IN(name) in vec2 name\n#ifdef NEVER\nin vec3 p;\n#else\nIN(p);\n#endif", "p"),
        ("const int K = 2, TAPS = K + 1; in vec2[2] taps[TAPS];", "taps[TAPS - 1][1]"),
        ("struct S { vec2 at[2]; }; in Block { S s; mat3x2 m; };", "vec2(s.at[1].x, m[2].y)"),
    ] {
        sandbox.write(
            "a.frag",
            format!("#version 430\n{declarations}\nout vec4 c;\nvoid main() {{ c = vec4({value}, 1, 1); }}"),
        );
        assert!(!checked(&sandbox, &format!("fragment = 'a.frag'\n{ramp}")).expect(0).output.contains("private"));
    }
    sandbox.write("a.frag", "#version 100\nprecision mediump float;\nvarying vec4 gl_TexCoord[2];\nvoid main() { gl_FragColor = vec4(gl_TexCoord[1].st, 1.0, 1.0); }");
    let adapted = "`#version 100` is compiled as `#version 130`";
    checked(&sandbox, &format!("fragment = 'a.frag'\n{ramp}"))
        .expect(0)
        .saying(&[adapted, "vitro declares `gl_TexCoord`"]);
    assert!(
        sandbox.run("run a.toml -o post.md").output.contains(adapted)
            && sandbox.read("post.md").contains("version 130\\`")
    );
}

#[test]
fn a_vertex_input_gets_its_buffer_or_seeded_data_and_an_srgb_target_encodes() {
    let sandbox = Sandbox::new();
    let vertex = "vertex = '''\nin vec2 position; in float mass; in mat2 turn; in int tag; out vec4 kept;\n\
        void main() { kept = vec4(mass, turn[1].y > 0.0 && turn[1].y < 1.0, tag > 0 && tag < 256, abs(position.x) <= 1.0); }'''\n\
        primitive = 'points'\nfeedback = 'kept'\ncapture = 'kept'\n";
    let rest = "[buffer.mass]\nfill = [5, 6, 7]\n[buffer.kept]\ncount = 12\n[check.it]\nof = 'kept'\nequals = ['5 + floor(i / 4)', 1, 1, 1]";
    for source in ["vertices = 3", "from = 'points'\nattributes.position = 2\n[buffer.points]\ncount = 6"] {
        sandbox.write("a.toml", format!("[pass.draw]\ntimed = false\n{vertex}{source}\n{rest}"));
        sandbox.run("run a.toml --json").expect(0).saying(&["`turn`, so it holds seeded data"]);
    }
    let grey = "fragment = 'void main() { gl_FragColor = vec4(0.5); }'\n[texture.screen]\nformat = 'srgba8'\n";
    checked(
        &sandbox,
        &format!("{grey}[check.it]\nequals = ['188 / 255', '188 / 255', '188 / 255', 0.5]\ntolerance = 0.004"),
    )
    .expect(0);
}

#[test]
fn what_the_device_lacks_is_unsupported_and_errors_are_short() {
    let sandbox = with_fixtures();
    let absent = sandbox.read("extension.frag").replace("GL_NV_shader_thread_shuffle", "GL_XY_absent");
    for (text, named) in [
        (absent.clone(), "GL_XY_absent"),
        (absent.replace("require", "enable"), "GL_XY_absent"),
        (
            format!("{HEAD}uniform sampler2DShadow map; out float c; void main() {{ c = texture(map, place.xyy); }}"),
            "sampler2DShadow `map`",
        ),
    ] {
        sandbox.write("a.frag", text);
        let case = &sandbox.json(&format!("run a.frag {SMALL}"))["cases"][0];
        assert!(case["status"] == "unsupported" && case["reason"].as_str().unwrap().contains(named), "{case}");
    }
    sandbox.write("a.frag", absent.replace("require", "enable") + "#ifdef GL_XY_absent\n#endif");
    sandbox.run("run a.frag").expect(2).saying(&["a.frag:4:"]);

    sandbox.write("a.frag", format!("{HEAD}uniform sampler2D map; out vec4 c; void main() {{ c = texture(map); }}"));
    let errors = sandbox.run("run a.frag").expect(2).saying(&["a.frag:3:", "texture"]).errors;
    assert!(errors.lines().count() <= 8, "{errors}");

    sandbox.write("a.frag", format!("{HEAD}out vec4 c; void main() {{ float unset;\nc = vec4(place, unset, 1); }}"));
    let mut command = sandbox.command(&format!("run a.frag {SMALL} -o post.md"));
    let table = Ran::from(command.env("MESA_SHADER_CACHE_DISABLE", "true").output().unwrap()).expect(0).output;
    for report in [table, sandbox.read("post.md")] {
        assert!(report.contains("Driver") && report.contains("a.frag:4:17: warning"), "{report}");
    }
}

#[test]
fn diff_compares_only_the_same_work_under_any_name() {
    let sandbox = with_fixtures();
    sandbox.write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let diff = |old: &str, new: &str, between: &dyn Fn()| {
        sandbox.write("old.json", sandbox.json(old).to_string());
        between();
        sandbox.write("new.json", sandbox.json(new).to_string());
        let diff = sandbox.run("diff old.json new.json --json").json();
        assert_eq!((&diff["only_old"], &diff["only_new"]), (&json!([]), &json!([])), "{old}, then {new}");
        let reasons =
            cases(&diff).iter().filter_map(|case| case["reason"].as_str()?.strip_prefix("the work differs: "));
        assert!(cases(&diff).iter().all(|case| case["ratio"].is_null()) || reasons.clone().next().is_none());
        reasons.collect::<String>()
    };
    let looping = |rest: &str| format!("run loop.frag {SMALL} {rest}");
    let render = |rest: &str| format!("render --size 16x16 --method unsorted {rest}");
    let pair = format!("run two.frag zero.frag {SMALL}");
    for (old, new, differs) in [
        (looping("--uniform n=10"), looping("--uniform n=10.0"), ""),
        (looping(""), looping("--set n=1000"), "the list of axes is not set"),
        (pair.clone(), pair.replace("two", "./two"), ""),
        (render("a.obj"), render("./a.obj"), ""),
        (render("a.obj"), render("a.obj --cull"), "faces is material in the old run, front in the new"),
        (render("a.obj"), render("a.obj --eye 0,0,9"), "eye is"),
        (render("a.obj"), render("a.obj --fov 20"), "fov is 40 in the old run, 20 in the new"),
    ] {
        let found = diff(&old, &new, &|| {});
        assert!(found.contains(differs) && found.is_empty() == differs.is_empty(), "{new}: {found}");
    }
    assert!(
        diff(&render("a.obj"), &render("a.obj"), &|| sandbox.edit("a.obj", "v 1 0", "v 2 0"))
            .starts_with("scene is checksum")
    );
    sandbox.write("a.toml", "pass.draw = { fragment = 'loop.frag', uniform.n = 10 }");
    let file = format!("run a.toml {SMALL}");
    assert!(diff(&file, &file, &|| sandbox.edit("a.toml", "10", "20")).starts_with("pass.draw.uniform.n is 10"));

    assert_eq!(
        diff(&looping("--uniform n=10"), &looping("--uniform n=1000"), &|| {}),
        "uniform.n is 10 in the old run, 1000 in the new"
    );
    sandbox.run("report old.json new.json -o both.md").expect(0);
    assert!(sandbox.read("both.md").contains("with other work: uniform.n"));
    // As stored before results told their work.
    let mut old: Value = serde_json::from_str(&sandbox.read("old.json")).unwrap();
    old["cases"][0].as_object_mut().unwrap().remove("work").unwrap();
    sandbox.write("old.json", old.to_string());
    assert!(sandbox.run("diff old.json new.json --json").json()["cases"][0]["ratio"].as_f64().unwrap() > 2.0);
}

#[test]
fn a_post_shows_shaders_that_differ_only_in_a_define() {
    let sandbox = Sandbox::new();
    let shader =
        |scale| format!("{HEAD}#define SCALE {scale}\nout vec4 c; void main() {{ c = vec4(place * SCALE, N, 1); }}");
    sandbox.write("a.frag", shader("0.25"));
    sandbox.write("b.frag", shader("0.75"));
    sandbox.run(&format!("run a.frag b.frag --set N=1,2 {SMALL} -o post.md")).expect(0);
    let post = sandbox.read("post.md");
    let counts = ["#define SCALE 0.25", "#define SCALE 0.75", "#define N 1", "#define N 2", "place * SCALE"]
        .map(|line| post.matches(line).count());
    assert_eq!(counts, [1, 1, 2, 2, 2], "{post}");
}

#[test]
fn a_driver_that_draws_nothing_is_wrong() {
    let sandbox = Sandbox::new();
    sandbox.run("shaders blind").expect(0);
    sandbox.edit(
        "blind/oit/surface.vert",
        "    v_uv = uv;",
        "    v_uv = uv;\n    gl_Position.x = 9.0 * gl_Position.w;",
    );
    for scene in
        ["panes", "panes --opacity 1", "panes --cull", "panes --eye 0,0,60", "smoke", "hair", "shells", "near-and-far"]
    {
        let render = format!("render {scene} --size 48x48 --background 000000 --method unsorted");
        sandbox.run(&format!("{render} --glsl blind")).expect(1).saying(&["did not draw the scene"]);
    }
    let record =
        sandbox.run("compare panes --quick --size 48x48 --methods tuned,weighted --glsl blind --json").expect(1).json();
    assert!(cases(&record).iter().all(|case| case["status"] == "wrong"), "{}", record["cases"]);
    assert_eq!(finding(&record, "fastest").0, "untested");
}

#[test]
fn a_pair_is_the_same_or_different_only_where_that_is_known() {
    let sandbox = Sandbox::new();
    let maps = "uniform sampler2D a, b;";
    let compute = |body| {
        format!(
            "layout(local_size_x = 8) in; buffer A {{ float a[]; }}; buffer B {{ float b[]; }}; void main() {{ {body} }}"
        )
    };
    let fragment = |declared: &str, value: &str| format!("{declared} out vec4 c; void main() {{ c = vec4({value}); }}");
    for (one, other, expected) in [
        (
            fragment(maps, "texture(a, gl_FragCoord.xy / 9.0)"),
            fragment(maps, "texture(b, gl_FragCoord.xy / 9.0)"),
            "not-reproduced",
        ),
        (compute("a[gl_GlobalInvocationID.x] = 2.0;"), compute("b[gl_GlobalInvocationID.x] = 2.0;"), "not-reproduced"),
        (
            fragment("uniform P { vec4 v[4]; };", "v[3]"),
            fragment("readonly buffer Q { vec4 v[4]; };", "v[3]"),
            "reproduced",
        ),
        (fragment("uniform P { float j, k; };", "k"), fragment("uniform P { float k, j; };", "k"), "unclear"),
        (fragment("uniform P { float k; };", "k"), fragment("uniform float k;", "k"), "unclear"),
        (
            fragment("uniform float k;", "k * gl_FragCoord.x"),
            fragment("uniform float k;", "k * gl_FragCoord.y"),
            "unclear",
        ),
        (fragment("", "1); discard; (1"), fragment("", "2); discard; (1"), "untested"),
    ] {
        [("a.glsl", &one), ("b.glsl", &other)]
            .iter()
            .for_each(|(name, text)| sandbox.write(name, format!("#version 430\n{text}")));
        let record = sandbox.json(&format!("run a.glsl b.glsl {SMALL}"));
        let (verdict, evidence) = finding(&record, "same output");
        assert_eq!(verdict, expected, "{other}: {evidence}");
    }
}

#[test]
fn nan_passes_no_ordinary_check_and_a_finding_names_the_values_left_out() {
    let sandbox = Sandbox::new();
    let file =
        |value: &str| format!("fragment = 'uniform float z; out vec4 c; void main() {{ c = vec4({value}); }}'\n");
    checked(&sandbox, &(file("z / z") + "[check.it]\nequals = 0")).expect(1);
    checked(&sandbox, &(file("z + 900.0") + "[check.it]\nequals = 1")).expect(0);
    sandbox.write(
        "a.toml",
        format!("axis.N = [1, 2, 3]\ncheck.it = {{ equals = 1, says = 'White' }}\n[pass.draw]\n{}", file("N != 2")),
    );
    assert!(finding(&sandbox.json(&format!("run a.toml {SMALL}")), "White").1.ends_with("This run did not try N=2."));
}

#[test]
fn webgl_and_constants_that_share_a_name_mean_what_they_say() {
    let sandbox = Sandbox::new();
    let webgl = "#version 100\n#extension GL_OES_standard_derivatives : enable\n#extension GL_EXT_frag_depth : enable\n\
                 #if defined(GL_ES) && defined(GL_OES_standard_derivatives)\nfloat smooth = 0.0625;\n#endif\n\
                 void main() { gl_FragColor = vec4(float(N) * smooth * dFdx(gl_FragCoord.x)); gl_FragDepthEXT = 0.5; }";
    let two_types =
        "int a() { const int N = 3; return 6 / N; } out vec4 c; void main() { const float N = 2.; c = vec4(a() / N); }";
    let shadowed =
        "const int N = 2; float f(vec2 N) { return N.x; } out vec4 c; void main() { c = vec4(f(vec2(1)) / N); }";
    let structures = "struct L { float p; }; uniform L all[2]; out vec4 c; void main() { c = vec4(all[1].p / N); }";
    for (shader, options) in [(webgl, ""), (two_types, ""), (shadowed, ""), (structures, "--uniform all[1].p=1")] {
        sandbox.write("a.frag", shader);
        sandbox.write("a.toml", "pass.draw.fragment = 'a.frag'\ncheck.it.equals = 0.25");
        sandbox.run(&format!("run a.toml --set N=4 {SMALL} {options}")).expect(0);
    }
}

#[test]
fn diff_keeps_shaders_of_one_name_apart_in_any_order() {
    let sandbox = with_fixtures();
    sandbox.write("one/s.frag", sandbox.read("two.frag"));
    sandbox.write("other/s.frag", sandbox.read("zero.frag"));
    sandbox.run(&format!("run one/s.frag other/s.frag {SMALL} -o old.json")).expect(0);
    sandbox.run(&format!("run ./other/s.frag one/s.frag {SMALL} -o new.json")).expect(0);
    let diff = sandbox.run("diff old.json new.json --json").json();
    assert_eq!((cases(&diff).len(), &diff["warnings"]), (2, &json!([])));
}
