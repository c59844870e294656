//! `expansion` and `ping-pong`, measured and live, on today's context and on those that their questions come from.

use serde_json::Value;

use crate::desktop::Desktop;
use crate::support::{Ran, Sandbox, assert_shaders_are_standard, cases};

type Environment = Vec<(&'static str, &'static str)>;

/// A version override alone leaves newer extensions in place. Mesa cannot remove those that it always has, such as
/// `GL_KHR_debug`, without losing `GL_EXT_framebuffer_object` too.
const NOT_IN_3_3: &str = "-GL_ARB_transform_feedback2 -GL_ARB_transform_feedback3 -GL_ARB_compute_shader \
    -GL_ARB_shader_storage_buffer_object -GL_ARB_timer_query -GL_EXT_timer_query";
const NOT_IN_2: &str = "-GL_ARB_framebuffer_object -GL_ARB_texture_rg -GL_ARB_sync -GL_EXT_texture_integer \
    -GL_EXT_gpu_shader4 -GL_ARB_timer_query -GL_EXT_timer_query -GL_ARB_clip_control -GL_ARB_transform_feedback2 \
    -GL_EXT_transform_feedback";

fn context(version: &'static str, glsl: &'static str, removed: &'static str) -> Environment {
    vec![
        ("MESA_GL_VERSION_OVERRIDE", version),
        ("MESA_GLSL_VERSION_OVERRIDE", glsl),
        ("MESA_EXTENSION_OVERRIDE", removed),
    ]
}

fn run(arguments: &str, environment: Environment) -> Value {
    let sandbox = Sandbox::new();
    let output = sandbox.command(&format!("run {arguments} --quick --json")).envs(environment).output();
    Ran::from(output.unwrap()).expect(0).json()
}

/// Asserts that every case is verified, or else unsupported just where that is expected.
#[track_caller]
fn assert_runs_all_but(record: &Value, is_unsupported: impl Fn(&Value) -> bool) {
    assert!(cases(record).len() > 3);
    for case in cases(record) {
        let unsupported = is_unsupported(&case["params"]);
        assert_eq!(case["status"], if unsupported { "unsupported" } else { "ok" }, "{case}");
        assert_eq!(case["checked"], !unsupported, "{case}");
    }
}

fn finding<'a>(record: &'a Value, about: &str) -> &'a Value {
    let findings = record["findings"].as_array().unwrap();
    findings.iter().find(|finding| finding["claim"].as_str().unwrap().contains(about)).unwrap()
}

fn curve_counts_from(record: &Value) -> &Value {
    let is_it = |case: &&Value| case["params"]["method"] == "feedback" && case["params"]["counts"] == "curve";
    &cases(record).iter().find(is_it).unwrap()["metrics"]["count_from"]
}

#[test]
fn expansion_is_verified_by_every_method_and_by_feedback_alone_on_3_3() {
    let record = run("expansion", Vec::new());
    assert_runs_all_but(&record, |_| false);
    assert_shaders_are_standard(&record);
    assert_eq!(curve_counts_from(&record), "glDrawTransformFeedback");
    assert_eq!(finding(&record, "same bytes")["verdict"], "reproduced");

    let old = run("expansion", context("3.3", "330", NOT_IN_3_3));
    assert_runs_all_but(&old, |params| params["method"] != "feedback");
    assert_eq!(curve_counts_from(&old), "a query");
    assert_eq!(finding(&old, "in the order")["verdict"], "reproduced");
    assert_eq!(finding(&old, "same bytes")["verdict"], "untested");
}

#[test]
fn counts_past_the_geometry_stage_are_unsupported_for_feedback_only() {
    let record = run("expansion --set counts=few-large --set inputs=3000 --set largest=200,2000", Vec::new());
    assert_runs_all_but(&record, |params| params["method"] == "feedback");
    let reasons: Vec<&str> = cases(&record).iter().filter_map(|case| case["reason"].as_str()).collect();
    assert!(reasons[0].contains("max_vertices is 4") && reasons[1].contains("emits at most"), "{reasons:?}");
}

#[test]
fn a_faulty_shader_makes_its_cases_wrong() {
    let sandbox = Sandbox::new();
    sandbox.run("shaders glsl").expect(0);
    sandbox.edit("glsl/experiments/expansion/scatter.comp", "neighbour(i + 1), 3u)", "neighbour(i + 1), 2u)");
    sandbox.edit("glsl/experiments/ping_pong/diffusion.frag", "CELL(0, 1)", "CELL(1, 1)");
    sandbox.edit("glsl/experiments/ping_pong/chase.frag", "hop = 0", "hop = 1");
    for arguments in [
        "expansion --set method=scan --set counts=random",
        "ping-pong --set workload=diffusion,cache --set working_set=4",
    ] {
        let record = sandbox.run(&format!("run {arguments} --glsl glsl --quick --json")).expect(1).json();
        assert!(cases(&record).iter().all(|case| case["status"] == "wrong"), "{record:.3000}");
    }
}

#[test]
fn ping_pong_answers_the_same_on_4_5_and_on_2_0() {
    for is_old in [false, true] {
        let environment = if is_old { context("2.0", "110", NOT_IN_2) } else { Vec::new() };
        let record = run("ping-pong --set working_set=4", environment);
        assert_runs_all_but(&record, |params| is_old && (params["format"] == "r8" || params["format"] == "r32ui"));
        assert_shaders_are_standard(&record);
        for case in cases(&record).iter().filter(|case| case["params"]["workload"] == "drift" && case["status"] == "ok")
        {
            let metric = |name: &str| case["metrics"][name].as_f64().unwrap_or(0.0);
            // llvmpipe keeps RGBA2 in 4 bits a channel.
            let (bits, mantissa, drift) = match case["params"]["format"].as_str().unwrap() {
                "rgba2" => (4.0, 0.0, 0.1..1.0),
                "rgba16f" => (16.0, 10.0, 1e-4..0.1),
                "rgba32f" => (32.0, 23.0, 1e-9..1e-5),
                _ => (8.0, 0.0, 0.01..0.1),
            };
            assert_eq!(
                [metric("stored_bits"), metric("queried_bits"), metric("mantissa_bits")],
                [bits, bits, mantissa]
            );
            assert!(drift.contains(&metric("drift")) && case["metrics"]["clamps"] == (mantissa == 0.0), "{case}");
        }
        assert_eq!(finding(&record, "mantissa")["evidence"].as_str().unwrap().matches("23 bits").count(), 3);
    }
}

#[test]
fn ping_pong_leaves_out_what_needs_a_missing_extension() {
    let removed = format!("{NOT_IN_2} -GL_ARB_texture_float -GL_ATI_texture_float -GL_ARB_texture_rectangle").leak();
    let arguments =
        "ping-pong --set workload=life --set format=rgba8,rgba32f --set target=2d,rectangle --set swap=reattach";
    let record = run(arguments, context("2.0", "110", removed));
    assert_runs_all_but(&record, |params| params["format"] == "rgba32f" || params["target"] == "rectangle");
}

#[test]
fn letters_and_the_curve_come_from_the_gpu_by_either_method() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, "view --tab expansion --size 760x600", &[]);
    desktop.see("AABBBCCCCCDD");
    for control in ["Pause", "Restart", "Step", "scan", "Step"] {
        desktop.click(control);
    }
    desktop.see("GENERATION 2: 65 POINTS");
    desktop.see("curve: scatter");
    desktop.click("2, 3, 5, 2");
    desktop.keys("key ctrl+a type 1,0,3");
    desktop.see("ACCC");
    desktop.keys("type x");
    desktop.see("not `3x`");
}

#[test]
fn the_window_opens_on_2_1_and_says_what_cannot_run() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, "view --size 900x600", &context("2.1", "120", NOT_IN_2));
    desktop.see("Exact transparency needs");
    desktop.click("Expansion");
    desktop.see("This tab needs");

    for control in ["Ping-pong", "Pause", "Restart", "Step", "Difference from double precision"] {
        desktop.click(control);
    }
    desktop.see("PASS 1");
    desktop.see("4 bits stored");
    desktop.see("rgba32f: a pass");
    let off_by = || desktop.see("rgba2 is off by").text;
    assert_ne!(off_by(), "rgba2 is off by 0.0e0");

    // Life is exact in every format, also after painting.
    desktop.click("life");
    let [x, y] = desktop.see("The rgba8 cells").centre;
    desktop.drag(1, [x as i32, y as i32], [30, 0]);
    desktop.click("Step");
    desktop.see("PASS 1");
    assert_eq!(off_by(), "rgba2 is off by 0.0e0");
}
