//! Records to test with. Set `VITRO_KEEP_REPORTS` to a folder to look at the reports of the realistic ones.

mod diffs;
mod files;
mod plots;
mod tables;

use serde_json::{Value, json};

use crate::gpu::{Clock, ShaderListing, ShaderSource};
use crate::measure::{Axis, CaseResult, Metric, Record, Status};

const HOSTILE: &str = "=1+1 <script>alert(1)</script> a|b [x](https://x.test) www.x.test @all \"q\" `t`\n# h \x1b[2J";
const RBS_COLOUR: [u8; 3] = [0, 158, 115];

fn parsed<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

/// Three processes, 0.2% apart.
fn timed(params: Value, ms: f64) -> CaseResult {
    CaseResult {
        params: parsed(params),
        checked: true,
        clock: Some(Clock::Gpu),
        median_ms: Some(ms),
        interval_ms: Some([ms * 0.995, ms * 1.005]),
        samples_ms: vec![ms * 0.998, ms, ms * 1.002],
        samples_per_process: vec![1; 3],
        ..CaseResult::default()
    }
}

fn ended(params: Value, status: Status, reason: &str) -> CaseResult {
    CaseResult { params: parsed(params), status, reason: Some(reason.into()), ..CaseResult::default() }
}

fn record(experiment: &str, cases: Vec<CaseResult>) -> Record {
    let device = parsed(json!({ "renderer": "NVIDIA H200/PCIe/SSE2", "version": "4.6.0 NVIDIA 580.178.04" }));
    Record { format: 1, experiment: experiment.into(), device, cases, ..Record::default() }
}

/// Only the fields that every record has.
fn minimal() -> Record {
    parsed(json!({
        "format": 1,
        "experiment": "local-arrays",
        "device": { "renderer": "llvmpipe (LLVM 15.0.6, 256 bits)", "version": "4.5" },
        "cases": [{ "params": { "stage": "fragment", "length": 256, "primer": "off" }, "status": "ok", "checked": true,
            "clock": "wall", "median_ms": 1.33, "samples_ms": [1.33, 1.34], "passes": { "draw": 1.33 }, "metrics": {} }],
        "findings": [{ "claim": "Arrays are slow.", "verdict": "reproduced", "evidence": "They were." }]
    }))
}

fn local_arrays() -> Record {
    const LENGTHS: [u32; 6] = [4, 64, 128, 256, 512, 1024];
    let rows = [
        ("fragment", "off", [0.58, 0.58, 0.79, 1.33, 2.67, 5.25]),
        ("fragment", "on", [0.58, 0.57, 0.58, 0.79, 1.35, 2.67]),
        ("compute", "off", [0.026, 0.09, 0.17, 0.34, 0.68, 1.37]),
        ("compute", "on", [0.026, 0.05, 0.09, 0.17, 0.34, 0.69]),
    ];
    let mut record = record("local-arrays", Vec::new());
    for (stage, primer, times) in rows {
        for (length, ms) in LENGTHS.into_iter().zip(times) {
            let mut case = timed(json!({ "stage": stage, "length": length, "primer": primer, "touched": "few" }), ms);
            case.metrics = parsed(json!({ "local_bytes": length * 16, "in_local_memory": length > 4 }));
            case.shaders = vec![record.shaders.len()];
            case.driver_messages = vec![format!("The {stage} shader was recompiled.")];
            record.shaders.push(listing(stage, length));
            record.cases.push(case);
        }
    }
    record.cases[16].interval_ms = Some([0.55, 0.84]);
    for stage in ["fragment", "compute"] {
        let params = json!({ "stage": stage, "length": 4096, "primer": "off", "touched": "few" });
        record.cases.push(ended(params, Status::Unsupported, "error C5041: the array is too large"));
    }
    let evidence = "In the fragment stage, 1024 elements took 5.25 ms against 0.580 ms for 4, 9.05x (9.00 to 9.10). \
                    In the compute stage, 1.37 ms against 0.0260 ms, 52.7x (52.3 to 53.0).";
    Record {
        question: "Does a large local array slow a shader that hardly uses it?".into(),
        command: "vitro run local-arrays --set stage=fragment,compute".into(),
        date: "2026-12-25T20:00:00Z".into(),
        system: "linux x86_64".into(),
        axes: vec![
            Axis::choice("stage", "The shader that declares the array.", &["fragment", "compute"]),
            Axis::integer("length", "How long the array is.", 4..=4096, &LENGTHS).with_unit("elements"),
            Axis::choice("primer", "Whether a shader with a large array ran first.", &["off", "on"]),
        ],
        metrics: vec![Metric::new("local_bytes", "bytes", "Local memory for each thread.").headline()],
        charts: parsed(json!([{ "title": "Time by array length", "x": "length", "log_x": true, "log_y": true }])),
        findings: parsed(json!([
            { "claim": "Declaring a large array slows a shader.", "verdict": "reproduced", "evidence": evidence },
            { "claim": "Shared memory is slower still.", "verdict": "untested", "evidence": "This needs storage=shared." },
        ])),
        ..record
    }
}

/// 300 lines of source and as many of assembly.
fn listing(stage: &str, length: u32) -> ShaderListing {
    let body: String = (0..298).map(|line| format!("    if (n < {line}) sum += array[{line} % LENGTH];\n")).collect();
    let code = "ADD.F R0, R0, R1;\n".repeat(297);
    ShaderListing {
        label: format!("experiments/arrays.glsl LENGTH={length}"),
        sources: vec![ShaderSource {
            stage: stage.into(),
            text: format!("#version 430\n#define LENGTH {length}\n{body}"),
        }],
        compile_ms: 12.5,
        assembly: Some(format!("!!NVfp5.0\nTEMP lmem0[{length}];\n{code}MOV.F R1, lmem0[R2.x];\n")),
        ..ShaderListing::default()
    }
}

fn oit_sort() -> Record {
    let rows = [
        ("hair", "insertion", 17.9, 24.5),
        ("hair", "bma", 17.1, 25.2),
        ("hair", "rbs", 8.17, 16.2),
        ("deep", "insertion", 350.0, 370.0),
        ("deep", "bma", 344.0, 373.0),
        ("deep", "rbs", 65.8, 94.5),
    ];
    let cases = rows.map(|(scene, method, resolve, frame): (&str, &str, f64, f64)| CaseResult {
        passes: parsed(json!({ "clear": 0.1, "capture": frame - resolve - 0.1, "resolve": resolve })),
        metrics: parsed(
            json!({ "fragments": if scene == "hair" { 12_140_000 } else { 72_980_000 }, "gpu_bytes": 3 << 27 }),
        ),
        ..timed(json!({ "scene": scene, "method": method }), frame)
    });
    let mut method = Axis::choice("method", "The technique.", &["insertion", "bma", "rbs"]);
    method.colours = parsed(json!({ "insertion": [213, 94, 0], "bma": [17, 125, 196], "rbs": RBS_COLOUR }));
    Record {
        axes: vec![Axis::text("scene", "What is drawn.", &["hair", "deep"]), method],
        metrics: vec![Metric::new("fragments", "", "").headline(), Metric::new("gpu_bytes", "bytes", "")],
        charts: parsed(json!([{ "title": "Frame time", "kind": "bars", "split_by": ["scene"] }])),
        ..record("oit-sort", cases.into())
    }
}

/// With [`HOSTILE`] wherever a record has text.
fn hostile() -> Record {
    let case = json!({ "params": { HOSTILE: HOSTILE, "offset": -5 }, "status": "ok", "checked": true, "median_ms": 2.0,
        "passes": { HOSTILE: 1.0, "draw": 1.0 }, "metrics": { HOSTILE: HOSTILE }, "shaders": [0, 7],
        "driver_messages": [HOSTILE] });
    parsed(json!({
        "format": 1, "experiment": HOSTILE, "question": HOSTILE, "date": HOSTILE, "system": HOSTILE,
        "vitro_version": HOSTILE, "command": HOSTILE, "warnings": [HOSTILE],
        "device": { "renderer": HOSTILE, "version": HOSTILE },
        "cases": [case, { "params": { HOSTILE: "other" }, "status": "failed", "reason": HOSTILE }],
        "findings": [{ "claim": HOSTILE, "verdict": "unclear", "evidence": HOSTILE }],
        "axes": [{ "name": HOSTILE, "about": HOSTILE, "unit": HOSTILE }],
        "charts": [{ "title": HOSTILE, "x": HOSTILE }, { "title": HOSTILE, "kind": "bars", "split_by": [HOSTILE] }],
        "shaders": [{ "label": HOSTILE, "compile_ms": -1, "assembly": format!("lmem0 {HOSTILE}"),
            "sources": [{ "stage": HOSTILE, "text": format!("````\n</pre>{HOSTILE}") }] }]
    }))
}
