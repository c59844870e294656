//! Other drivers, which `tools/other-driver` fetches: AMD's and Intel's compilers on pretended GPUs, and two that really draw.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

use crate::broken_shaders::{DIALECTS, EXPERIMENTS, shader_files};
use crate::skip::skip;
use crate::support::{Sandbox, assert_shaders_are_standard, cases, steps_between};

const ARRAY: &str = include_str!("../fixtures/shaders/array.frag");
const EVERY_CONDITION: &str = "--set msaa=8 --set shading=4";
const LONGEST_LINK_MS: f64 = 5000.0;

/// A shim that fails would give llvmpipe, so this asserts the name.
fn on(driver: &str, renderer: &str, more: &[(&str, &str)]) -> Option<Sandbox> {
    let (root, mut sandbox) = (env!("CARGO_MANIFEST_DIR"), Sandbox::new());
    let mut script = Command::new(format!("{root}/tools/other-driver"));
    let listed = script.args([&format!("{root}/target/drivers"), driver, "env", "-0"]).output().unwrap();
    if !listed.status.success() {
        skip(&format!("{driver} could not be fetched: {}", String::from_utf8_lossy(&listed.stderr)));
        return None;
    }
    let listed = String::from_utf8_lossy(&listed.stdout);
    let variables = listed.split('\0').filter_map(|line| line.split_once('='));
    let changed = variables.filter(|(name, value)| std::env::var(name).ok().as_deref() != Some(value));
    sandbox.1 = changed.chain(more.iter().copied()).map(|(name, value)| (name.into(), value.into())).collect();
    sandbox.write("array.frag", ARRAY);
    let found = sandbox.json("info --device 0")["devices"][0].take();
    assert!(format!("{} {}", found["renderer"], found["version"]).contains(renderer), "{driver} is {found}");
    Some(sandbox)
}

fn radeonsi(more: &[(&str, &str)]) -> Option<Sandbox> {
    on("radeonsi", "(radeonsi, ", more)
}

fn iris(more: &[(&str, &str)]) -> Option<Sandbox> {
    on("iris", "Intel(R) HD Graphics 530", more)
}

fn metric(record: &Value, name: &str) -> Value {
    cases(record).iter().map(|case| case["metrics"][name].clone()).collect()
}

fn programs(record: &Value) -> &[Value] {
    record["shaders"].as_array().unwrap()
}

/// One small case for each of the experiments' GLSL files.
fn small_runs() -> impl Iterator<Item = &'static str> {
    EXPERIMENTS.iter().map(|(command, _)| *command).filter(|command| !command.contains("opencl"))
}

fn techniques(sandbox: &Sandbox) -> Vec<String> {
    sandbox.json("list")["methods"].as_array().unwrap().iter().map(|own| own["name"].as_str().unwrap().into()).collect()
}

#[test]
fn radeonsi_tells_registers_and_the_scratch_of_one_invocation() {
    // Its waves have 64 lanes on the first, and 32 on the second, where the driver adds a kibibyte to each.
    for (chip, registers, scratch) in [("renoir", [28, 20], 4096), ("navi21", [48, 24], 4096 + 1024 / 32)] {
        let Some(sandbox) = radeonsi(&[("AMDGPU_GPU_ID", chip)]) else { return };
        let record = sandbox.json("inspect array.frag --set N=4,256 --set primer=on");
        assert_eq!(
            [metric(&record, "registers"), metric(&record, "scratch_bytes")],
            [json!(registers), json!([0, scratch])]
        );
        assert_eq!([metric(&record, "spills"), metric(&record, "instructions")], [json!([0, 0]), json!([null, null])]);
        assert!(cases(&record).iter().all(|case| case["status"] == "ok" && case["median_ms"].is_null()));
        assert!(programs(&record)[0]["assembly"].as_str().unwrap().contains("s_endpgm"));
    }
}

#[test]
fn iris_tells_spills_scratch_and_instructions_even_from_a_warm_cache() {
    let Some(sandbox) = iris(&[("MESA_SHADER_CACHE_DISABLE", "false"), ("GALLIUM_THREAD", "1")]) else { return };
    for _ in 0..2 {
        let record = sandbox.json("inspect array.frag --set N=4,256");
        let figures = ["spills", "scratch_bytes", "instructions", "registers"].map(|name| metric(&record, name));
        assert_eq!(figures, [json!([0, 4]), json!([0, 4096]), json!([60, 81]), json!([null, null])]);
        assert!(programs(&record)[1]["assembly"].as_str().unwrap().contains("scattered read"));
    }
    let record = sandbox.json("inspect local-arrays --set stage=compute --set storage=local --set length=4,256");
    let answer = record["findings"][0]["answer"].as_str().unwrap();
    assert!(answer.contains("between vec4[4] and vec4[256]") && answer.contains("4096 bytes"), "{answer}");
}

#[test]
fn a_driver_that_tells_nothing_gives_no_figures_and_inspecting_runs_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "slow.comp",
        "#version 430\nlayout(local_size_x = 64) in; buffer B { uint v[]; };
        void main() { for (int i = 0; i < 60000; i++) atomicAdd(v[i % 7], 1u); }",
    );
    let record = sandbox.json("inspect slow.comp --groups 60000 --timeout 30");
    assert_eq!((&cases(&record)[0]["metrics"], &record["compiled_only"]), (&json!({}), &json!(true)));
    assert!(programs(&record)[0]["compile_ms"].as_f64().unwrap() > 0.0);
    sandbox.write("broken.frag", "void main() { nothing; }");
    sandbox.run("inspect broken.frag").expect(2).saying(&["broken.frag:1"]);
}

#[test]
fn a_driver_that_executes_nothing_gives_no_time_or_picture_but_answers_claims_on_its_compiler() {
    let Some(sandbox) = radeonsi(&[]) else { return };
    sandbox.run("render --size 32x32 -o a.png").expect(1).saying(&["runs none"]);
    assert!(!sandbox.path("a.png").exists());
    let claim =
        |n| format!("[[claim]]\nsays = 'It takes scratch'\nmetric = 'scratch_bytes'\ncase.N = {n}\nat_least = 1\n");
    sandbox
        .write("a.toml", format!("axis.N = [4, 256]\npass.draw.fragment = 'array.frag'\n{}{}", claim(4), claim(256)));
    for (command, status) in [("run", 1), ("inspect", 0)] {
        let record = sandbox.run(&format!("{command} a.toml --json")).expect(status).json();
        assert_eq!([0, 1].map(|place| &record["findings"][place]["verdict"]), ["not-reproduced", "reproduced"]);
        assert!(cases(&record).iter().all(|case| case["median_ms"].is_null()));
    }
}

#[test]
fn queries_that_never_answer_hang_nothing() {
    let Some(sandbox) = iris(&[("INTEL_NO_HW", "0")]) else { return };
    assert_eq!(sandbox.json("info --device 0")["devices"][0]["clock"], "wall");
    // The window tries the timer in its own process.
    sandbox.run("view --tab experiments --size 720x480 --screenshot a.png").expect(0);
    sandbox.run("render --method peeling --size 32x32").expect(1).saying(&["does not answer its occlusion queries"]);
}

fn every_shader_links(sandbox: &Sandbox) {
    const SMALL: &str = "--size 32x32";
    let largest = [
        "rbs --set array_size=1024 --set stage=compute".into(),
        "lists --set array_size=1024 --set sort=insertion,shell,merge,heap --set stage=fragment,compute".into(),
        "bma --set array_size=1024 --set sort=merge".into(),
        "stochastic --set samples=16".into(),
        "k-buffer --set layers=64 --set precision=half".into(),
        "mlab --set layers=64".into(),
        "moments --set moments=8".into(),
        format!("tuned --set scene=twice {EVERY_CONDITION}"),
        format!("lists --set scene=streamlines {EVERY_CONDITION}"),
        "binned --set scene=tiles --set shading=8".into(),
        "unsorted --set scene=filters --set msaa=2".into(),
        "alpha-to-coverage --set msaa=8".into(),
        "wavelet --set rank=4".into(),
        // Its records have more words.
        "tuned --set scene=twice --primer --primer-length 8192".into(),
        format!("local-arrays --set stage=vertex,fragment,compute --set storage=local --set length=2048 --set touched=all --set primer=off {SMALL}"),
        "expansion --set method=feedback,scan,atomic --set payload=16 --set max_vertices=32 --set counts=random --set inputs=100".into(),
        "expansion --set method=feedback,scan --set max_vertices=4 --set counts=curve --set inputs=100".into(),
        "expansion --set method=feedback --set max_vertices=256 --set counts=random --set inputs=100".into(),
        "banks --set memory=shared --set access=read,write --set element=vec4 --set stride=128 --set workgroups=1".into(),
        "banks --set memory=global --set access=read,write --set element=vec4 --set stride=4096 --set workgroups=1".into(),
        format!("tile-load --set loader=flat,edges,single,direct,texture --set radius=16 --set workgroup=32x32 --set unused_kib=0 {SMALL}"),
        "resample --set method=cache,texture,fetch,direct --set slots=384 --set workgroup=1024 --set magnification=4 --set coordinates=random --set rows=1".into(),
    ];
    // Only checks and the window use these.
    let others = [
        "common/busy.comp".into(),
        "common/busy.frag".into(),
        "oit/display.frag".into(),
        "oit/check/behind.frag".into(),
        "oit/check/probe.frag mine/oit/surface.vert --set RECORD_WORDS=3 --set NEARNESS_AT=0 --set NEARNESS_BITS=28 --set ORDER_AT=28 \
         --set ORDER_BITS=32 --set ALPHA_AT=60 --set ALPHA_BITS=12 --set COLOUR_AT=72 --set COLOUR_BITS=24".to_owned(),
    ];
    sandbox.write("dialects.toml", DIALECTS);
    sandbox.run("shaders mine").expect(0);
    // As a user's shader, the probe would get it twice.
    sandbox.write("mine/oit/position.glsl", sandbox.read("mine/oit/position.glsl").replace("#include", "//"));
    let mut unused = shader_files();
    unused.retain(|file| !file.starts_with("experiments/user/") && others.iter().all(|own| !own.starts_with(file)));
    let defaults = techniques(sandbox).into_iter().chain(small_runs().map(|command| command["run ".len()..].into()));
    let defaults = defaults.chain(others.map(|own| format!("mine/{own} --include mine {SMALL}")));
    for (subject, is_default) in defaults.map(|own| (own, true)).chain(largest.map(|own| (own, false))) {
        let record = sandbox.json(&format!("inspect {subject}"));
        assert!(cases(&record).iter().all(|case| case["status"] == "ok"), "{subject}: {}", record["cases"]);
        for program in programs(&record) {
            let (label, ms) = (&program["label"], program["compile_ms"].as_f64().unwrap());
            assert!(program["stages"].is_array() && (!is_default || ms < LONGEST_LINK_MS), "{label}: {ms} ms");
            program["files"].as_array().into_iter().flatten().for_each(|own| _ = unused.remove(own.as_str().unwrap()));
        }
        if subject == "mlab" {
            assert!(record["shaders"].to_string().contains("beginInvocationInterlockARB"));
            assert_shaders_are_standard(&record);
        }
    }
    unused.retain(|file| ![".cu", ".cuh", ".cl"].iter().any(|other| file.ends_with(other)));
    assert_eq!(unused, BTreeSet::from(["oit/screen.glsl".into()]));
}

#[test]
fn every_shader_links_on_radeonsi() {
    // Its compiler has the interlock, which the driver does not offer.
    radeonsi(&[("MESA_EXTENSION_OVERRIDE", "+GL_ARB_fragment_shader_interlock")]).inspect(every_shader_links);
}

#[test]
fn every_shader_links_on_iris() {
    iris(&[]).inspect(every_shader_links);
}

fn everything_is_right(sandbox: &Sandbox) {
    sandbox.write("dialects.toml", DIALECTS);
    let renders = techniques(sandbox).into_iter().filter(|name| name != "mlab");
    let renders = renders.map(|name| format!("render shells --size 32x32 --method {name} -o {name}.png"));
    for command in renders.chain(small_runs().map(|command| format!("{command} --quick"))) {
        let record = sandbox.json(&command);
        let is_right = |case: &Value| case["status"] == "ok" && case["checked"] == true;
        assert!(cases(&record).iter().all(is_right), "{command}: {}", record["cases"]);
    }
    for name in ["tuned", "unsorted", "alpha-to-coverage"] {
        sandbox
            .run(&format!("render edges --size 48x48 --method {name} --background none --emissive 2,0,0 --exposure=-1"))
            .expect(0);
    }
    let own = Sandbox::new();
    own.run("render shells --size 32x32 -o tuned.png").expect(0);
    assert!(steps_between(&own.picture("tuned.png"), &sandbox.picture("tuned.png")) <= 1);
    sandbox.run("render --size 32x32 --method mlab").expect(3).saying(&["interlock"]);
}

#[test]
fn everything_is_right_on_a_current_llvmpipe() {
    on("mesa-new", "Mesa 26.", &[]).inspect(everything_is_right);
}

#[test]
fn everything_is_right_on_zink() {
    on("zink", "zink Vulkan", &[]).inspect(everything_is_right);
}
