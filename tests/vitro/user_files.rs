//! Bare shaders and experiment files: from the command line, and in the window.

use std::path::Path;

use serde_json::{Value, json};

use crate::desktop::Desktop;
use crate::support::{Sandbox, assert_shaders_are_standard, cases};

const SMALL: &str = "--quick --size 16x8";
const GRADIENT: &str =
    "#version 330\nout vec4 colour;\nvoid main() {\n    colour = vec4(gl_FragCoord.xy / 32.0, 0, 1);\n}\n";
const DRAW: &str = "[pass.draw]\nfragment = 'a.frag'\n";

pub fn in_project(path: &str) -> String {
    shlex::try_quote(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path).display().to_string()).unwrap().into_owned()
}

fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[key]).collect()
}

fn assert_all_checked(record: &Value) {
    assert!(cases(record).iter().all(|case| case["status"] == "ok" && case["checked"] == true), "{}", record["cases"]);
    assert_eq!(record["warnings"], json!([]));
}

#[test]
fn the_format_1_fixture_keeps_its_meaning() {
    let record = Sandbox::new().json(&format!("run {} --quick", in_project("tests/fixtures/format-1/experiment.toml")));
    assert_all_checked(&record);
    assert_eq!(column(&record["findings"], "verdict"), ["reproduced", "not-reproduced", "reproduced"]);
    assert_eq!((cases(&record).len(), &record["cases"][0]["clock"]), (4, &json!("wall")));
    // SplitMix64's second output from the FNV-1a hash of "Seeded".
    assert_eq!(record["cases"][0]["metrics"]["seeded"], 3_178_482.0 / f64::from(1 << 24));
}

/// Each with the arguments that make it small.
pub fn examples() -> impl Iterator<Item = String> {
    let examples = [
        ("bgra-upload", "--set SIDE=16"),
        ("block-layout", ""),
        ("buffer-upload", "--set KIB=1"),
        ("byte-indices", "--set COUNT=256"),
        ("client-storage", "--set KIB=1"),
        ("compile-time", "--set LENGTH=16,64"),
        ("depth-function", "--set LAYERS=3 --size 16x8"),
        ("divisor", "--set COUNT=512"),
        ("filter-steps", ""),
        ("geometry-pass-through", "--set SQUARES=8 --size 32x16"),
        ("inout-array", "--set LENGTH=16 --size 80x8"),
        ("local-array", "--set LENGTH=16 --primer-length 16 --size 64x8"),
        ("loop-once", "--size 64x8"),
        ("lost-draw", "--set ROUNDS=2"),
        ("matrix-index", "--size 32x8"),
        ("query-stall", "--set QUERIES=5"),
        ("unbind", "--set DRAWS=256"),
    ];
    assert_eq!(Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").read_dir().unwrap().count(), examples.len());
    examples.into_iter().map(|(name, small)| format!("{} {small}", in_project(&format!("examples/{name}.toml"))))
}

#[test]
fn every_example_and_the_template_pass_their_checks() {
    let sandbox = Sandbox::new();
    sandbox.run("new mine.toml").expect(0);
    sandbox.run("new mine.toml").expect(2).saying(&["already there"]);
    for arguments in examples().chain(["mine.toml --set STEPS=4 --size 32x8".into()]) {
        let record = sandbox.json(&format!("run {arguments} --quick"));
        assert_all_checked(&record);
        if record["shaders"] != json!([]) {
            assert_shaders_are_standard(&record);
        }
    }
}

#[test]
fn every_dialect_draws_the_same_picture() {
    let sandbox = Sandbox::new();
    let dialects = [
        "void mainImage(out vec4 c, in vec2 at) { c = vec4(at / iResolution.xy, iTime, 0.0); }",
        "precision mediump float; varying vec2 uv; void main() { gl_FragColor = vec4(uv, 1.0, 1.0); }",
        "#version 110\nvoid main() { gl_FragColor = vec4(gl_TexCoord[0].st, 1.0, 1.0); }",
        "#version 430 compatibility\nlayout(location = 2) in vec2 uv; void main() { gl_FragColor = vec4(uv, 1, 1); }",
        "#version 300 es\nprecision highp float; in vec2 uv; out vec4 c; void main() { c = vec4(uv, 1, 1); }",
        "\u{feff}// café\r\n#include “sub\\lib.glsl”\r\nvoid\u{a0}main() {\u{200b} c = vec4(gl_FragCoord.xy / u_resolution, 1, 1); }",
    ];
    sandbox.write("sub/lib.glsl", "uniform vec2 u_resolution; out vec4 c;");
    let mut file = "axis.size = '16x8'\npass.draw.timed = false\n".to_owned();
    file += "check.ramp = { equals = ['(x + 0.5) / width', '(y + 0.5) / height', 1, 1], tolerance = 0.002 }\n";
    for (index, text) in dialects.iter().enumerate() {
        sandbox.write(&format!("{index}.frag"), text);
        file += &format!("variant.v{index}.pass.draw.fragment = '{index}.frag'\n");
    }
    sandbox.write("all.toml", format!("\u{feff}```toml\n{file}```\n").replace(" = ", "\u{a0}= ").replace('\n', "\r\n"));
    assert_all_checked(&sandbox.json("run all.toml"));
}

#[test]
fn bare_shaders_are_timed_and_compared_but_never_called_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("a.frag", GRADIENT.replace("32.0", "N").replace("out ", "const float N = 1.0;\nout "));
    sandbox.write("b.frag", GRADIENT);
    let record = sandbox.json(&format!("run a.frag b.frag --set N=32,64 {SMALL}"));
    assert!(cases(&record).iter().all(|case| case["checked"] == false && case["median_ms"].is_number()));
    assert!(record["warnings"][0].as_str().unwrap().starts_with("No check verified"), "{}", record["warnings"]);
    let evidence: Vec<&str> = column(&record["findings"], "evidence").iter().filter_map(|text| text.as_str()).collect();
    assert!(evidence[0].contains(" ms against ") && evidence[0].ends_with("The output was not verified."));
    assert_eq!(record["findings"][2]["verdict"], "not-reproduced");
    assert!(
        evidence[2].contains("N=32, every value agrees") && evidence[2].contains("256 of 512 values differ"),
        "{evidence:?}"
    );
}

#[test]
fn a_bare_compute_shader_gets_all_that_it_declares() {
    let sandbox = Sandbox::new();
    let shader = "#version 430\nlayout(local_size_x = 8) in;\nstruct Item { float weight; int next; };\n\
        layout(std430, binding = 3) readonly buffer In { Item items[]; };\nlayout(std430) buffer Out { float sums[]; };\n\
        layout(std140) uniform Tuning { int size; };\nlayout(binding = 2) uniform atomic_uint calls;\n\
        layout(r32ui) uniform uimage2D marks;\nuniform sampler3D fog;\nuniform float gain;\n\
        void main() {\n  uint id = gl_GlobalInvocationID.x;\n  Item item = items[id];\n  atomicCounterIncrement(calls);\n\
        imageStore(marks, ivec2(id, 0), uvec4(id + 300u));\n\
        bool sane = item.weight < 1.0 && item.next >= 0 && item.next < 256 && size == 7 && items.length() >= 32;\n\
        sums[id] = (sane ? item.weight + textureLod(fog, vec3(0.5), 0.0).r + 1.0 : 0.0) / gain;\n}";
    sandbox.write("a.comp", shader);
    sandbox.write("b.comp", shader.replace("sane ?", "true ?"));
    let sound = sandbox.json(&format!("run a.comp b.comp --groups 4 --uniform gain=2 --uniform size=7 {SMALL}"));
    assert_eq!(
        (&sound["findings"][1]["verdict"], sound["warnings"].as_array().unwrap().len()),
        (&json!("reproduced"), 1)
    );
    let ran = sandbox.run(&format!("run a.comp --groups 4 {SMALL} --json")).expect(0);
    ran.saying(&["`gain` is not set", "`Tuning` hold seeded data", "`Out` gets NaN"]);
}

#[test]
fn constant_and_nan_pictures_get_warnings() {
    let sandbox = Sandbox::new();
    sandbox.write("a.frag", "uniform float zero; void main() { gl_FragColor = vec4(zero / (zero * gl_FragCoord.x)); }");
    sandbox.run(&format!("run a.frag {SMALL} --json")).expect(0).saying(&["same value everywhere", "NaN"]);
}

#[test]
fn a_failed_check_takes_the_time_away() {
    let sandbox = Sandbox::new();
    sandbox.write("a.frag", GRADIENT.replace("0, 1", "BLUE, 1"));
    let variants = "[variant]\nfirst.define.BLUE = 0\nalike.define.BLUE = 0.001\nother.define.BLUE = 1\n";
    for (check, reason) in [
        ("same_across = 'variant'", "against variant=first, in `screen`, 128 of 512 values differ"),
        ("at = [15, 7]\nequals = ['15.5 / 32', '7.5 / 32', 0]", "blue of texel 15,7 is 1, not 0"),
    ] {
        sandbox.write("a.toml", format!("{DRAW}{variants}[check.it]\n{check}"));
        let record = sandbox.run(&format!("run a.toml {SMALL} --json")).expect(1).json();
        assert_eq!(column(&record["cases"], "status"), ["ok", "ok", "wrong"]);
        assert!(record["cases"][0]["checked"] == true && record["cases"][2]["median_ms"].is_null());
        assert!(record["cases"][2]["reason"].as_str().unwrap().contains(reason), "{}", record["cases"][2]);
    }
}

#[test]
fn a_shader_that_hangs_costs_only_its_case() {
    let sandbox = Sandbox::new();
    // Many short draws, so that a real GPU's watchdog has nothing to reset.
    sandbox.write("a.frag", GRADIENT);
    sandbox.write("a.toml", format!("repeat = 'N'\naxis.N = [1, 100000]\n{DRAW}repeat = 'N'"));
    let record = sandbox.run(&format!("run a.toml {SMALL} --timeout 8 --json")).expect(1).json();
    assert_eq!(column(&record["cases"], "status"), ["ok", "failed"]);
    assert!(record["cases"][1]["reason"].as_str().unwrap().contains("timed out"));
}

#[test]
fn compile_errors_lead_to_the_users_own_line_and_column() {
    let sandbox = Sandbox::new();
    sandbox.write("a.frag", "#version 330\n#include \"lib.glsl\"\nvoid main() { f(N); }");
    sandbox.write("lib.glsl", "// one\nvoid f(int n) {\n        int m   =   missing;\n}");
    sandbox.run("run a.frag --set N=1,2").expect(2).saying(&["lib.glsl:3:21: ", "int m   =   missing;"]);
    sandbox
        .write("a.toml", "# one\r\n[pass.draw]\r\nfragment = '''\r\nvoid main() {\r\n  gl_FragColor = gone;\r\n}'''");
    sandbox.run("run a.toml").expect(2).saying(&["a.toml:5:18: ", "gl_FragColor = gone;"]);
    sandbox.write("a.toml", "[pass.draw]\nfragment = 'void main() { gl_FragColor = vec4(−1.0); }'");
    sandbox.run("run a.toml").expect(2).saying(&["a.toml:2:", "column 47 has `−` (U+2212)"]);
}

#[test]
fn mistakes_are_refused_with_their_place() {
    let sandbox = Sandbox::new();
    sandbox.write("a.frag", format!("#define STEPS 4\n{GRADIENT}uniform float gain;"));
    sandbox.write("empty.toml", "");
    sandbox.write("loop.frag", "#include \"loop.frag\"");
    for (arguments, message) in [
        ("a.frag --set STEPS=1,2", "`STEPS` is never used"),
        ("a.frag --uniform gian=1", "did you mean `gain`"),
        ("a.frag --groups 4", "--groups is for a compute shader"),
        ("loop.frag", "loop.frag:1:1: `loop.frag` includes itself"),
        ("empty.toml", "empty.toml is empty"),
        ("gone.comp", "cannot read gone.comp"),
        ("a.cpp", "a.cpp: vitro runs shaders"),
    ] {
        sandbox.run(&format!("run {arguments}")).expect(2).saying(&[message]);
    }
    for (rest, message) in [
        ("repaet = 2", "a.toml:3:1: unknown key `repaet`; did you mean `repeat`?"),
        ("groups = 2", "a.toml:3:10: `groups` is only for a pass with `compute`"),
        ("repeat = '7 / 2'", "a.toml:3:10: this takes whole numbers"),
        ("target = 'scren'", "a.toml:3:10: unknown buffer or texture `scren`"),
        ("[axis]\nN = [1, 2]", "a.toml:4:1: `N` is never used"),
        ("[variant.b]\npass.draw.blend = 'ad'", "a.toml:4:19: unknown blend `ad`; did you mean `add`?"),
        ("[variant.b]\npass.drew.blend = 'add'", "a.toml:4:6: a pass is one of"),
        ("[texture.t]\nsize = [65536, 65536]", "a.toml:3:10: this needs 16385 MiB, over the budget"),
        ("[check.c]\nat = [999, 0]\nequals = 1", "a.toml:4:6: this reaches past the end of `screen`"),
        ("[[claim]]\nsays = 'x'\ncase.primer = 'of'", "a.toml:5:15: unknown primer `of`"),
        ("blend = “add”", "U+201C"),
    ] {
        sandbox.write("a.toml", format!("{DRAW}{rest}"));
        sandbox.run("run a.toml").expect(2).saying(&[message, "\n    "]);
    }
    sandbox.write("a.toml", format!("{DRAW}[texture.t]\nsize = [65536, 1]"));
    assert_eq!(sandbox.json("run a.toml")["cases"][0]["status"], "unsupported");
}

#[test]
fn a_file_reads_only_its_own_folder_and_those_included() {
    let sandbox = Sandbox::new();
    sandbox.write("outside/a.frag", GRADIENT);
    sandbox.write("outside/data.bin", [0; 36]);
    std::os::unix::fs::symlink(sandbox.path("outside/a.frag"), sandbox.path("link.frag")).unwrap();
    sandbox.write("own/a.frag", GRADIENT);
    std::fs::rename(sandbox.path("link.frag"), sandbox.path("own/link.frag")).unwrap();
    for text in [
        "pass.draw.fragment = 'link.frag'".to_owned(),
        format!("pass.draw.fragment = '{}'", sandbox.path("outside/a.frag").display()),
        format!("{DRAW}[texture.t]\nimage = '../outside/data.bin'"),
        format!("{DRAW}[mesh.m]\nmodel = '../outside/data.bin'"),
        "pass.draw.fragment = '''\n#include \"../outside/a.frag\"\n'''".to_owned(),
    ] {
        sandbox.write("own/a.toml", text);
        sandbox.run("run own/a.toml").expect(2).saying(&["own/a.toml:", "--include DIR allows"]);
    }
    sandbox.run(&format!("run own/a.toml --include outside {SMALL}")).expect(0);

    sandbox.write(
        "own/m.gltf",
        r#"{"asset":{"version":"2.0"},"buffers":[{"uri":"../outside/data.bin","byteLength":36}],
            "bufferViews":[{"buffer":0,"byteLength":36}],"scenes":[{"nodes":[0]}],"nodes":[{"mesh":0}],
            "accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3","min":[0,0,0],"max":[0,0,0]}],
            "meshes":[{"primitives":[{"attributes":{"POSITION":0}}]}]}"#,
    );
    sandbox.write("own/a.toml", format!("{DRAW}[mesh.m]\nmodel = 'm.gltf'"));
    sandbox.run("run own/a.toml").expect(2).saying(&["--include DIR allows"]);
}

#[test]
fn the_window_runs_a_file_on_each_save_and_keeps_the_last_good_result() {
    let sandbox = Sandbox::new();
    sandbox.write("a.frag", GRADIENT);
    sandbox.write(
        "a.toml",
        format!("{DRAW}[check.it]\nsays = 'Blue is off'\nat = [0, 0]\nequals = [0, 0, 0]\ntolerance = 0.1"),
    );
    let desktop = Desktop::start(&sandbox, "--tab editor --size 1280x720", &[]);
    desktop.choose_file("Open…", "a.toml");
    desktop.see("Preview");
    desktop.see("Yes: every value agrees");
    desktop.see_no("Cancel");
    sandbox.edit("a.frag", "32.0", "missing");
    desktop.see("a.frag:4:37");
    desktop.see("Yes: every value agrees");
    sandbox.edit("a.toml", "says", "syas");
    desktop.see("did you mean `says`");
    desktop.see("Yes: every value agrees");
    sandbox.edit("a.frag", "missing, 0", "32.0, 1");
    sandbox.edit("a.toml", "syas", "says");
    desktop.see("blue of texel 0,0 is 1, not 0");
    desktop.see_no("before the last edit");
}
