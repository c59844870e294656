use serde_json::{Value, json};

use super::*;
use crate::gpu::{Gpu, ShaderFiles};
use crate::measure::{CaseResult, Status, Verdict};

#[test]
fn the_cpu_turns_a_blinker_and_spreads_a_point() {
    let field = |cells: [u8; 25]| Field { size: UVec2::splat(5), channels: 1, values: cells.map(f64::from).into() };
    let with = |set: &[usize]| field(std::array::from_fn(|at| u8::from(set.contains(&at))));
    assert_eq!(with(&[11, 12, 13]).after(Rule::Life), with(&[7, 12, 17]));
    let spread: Vec<f64> = with(&[0]).after(Rule::Diffusion).values;
    assert_eq!((spread[0], spread[1], spread[5], spread[6]), (0.6, 0.2, 0.2, 0.0));
}

#[test]
fn every_format_target_and_swap_matches_the_cpu() {
    let mut compiler = Compiler::new(&Gpu::headless(None).unwrap(), ShaderFiles::default());
    for (&storage, rule) in
        Storage::VARIANTS.iter().flat_map(|storage| [(storage, Rule::Life), (storage, Rule::Diffusion)])
    {
        // Widths on either side of a packed word.
        for (target, swap, width) in [
            (Target::TwoD, Swap::TwoFbos, 64),
            (Target::Rectangle, Swap::TwoAttachments, 65),
            (Target::TwoD, Swap::Reattach, 31),
        ] {
            let design = Design { rule, storage, target, swap, size: UVec2::new(width, 19) };
            match Passes::new(&mut compiler, design) {
                Ok(mut case) => assert_eq!(case.check().unwrap().fault, None, "{storage} {rule:?} {swap}"),
                Err(error) => assert_eq!((storage, rule), (Storage::R32ui, Rule::Diffusion), "{error}"),
            }
        }
    }
}

#[test]
fn a_transfer_that_never_happened_is_found_out() {
    let mut compiler = Compiler::new(&Gpu::headless(None).unwrap(), ShaderFiles::default());
    let size = UVec2::splat(16);
    let design =
        Design { rule: Rule::Life, storage: Storage::Rgba16f, target: Target::TwoD, swap: Swap::TwoFbos, size };
    for upload in [true, false] {
        let mut case = Transfers::new(&mut compiler, design, upload).unwrap();
        assert!(case.check().unwrap().fault.is_some());
        crate::gpu::Frame::once(compiler.gpu(), |frame| case.run(frame)).unwrap();
        assert_eq!(case.check().unwrap().fault, None);
    }
}

fn case(params: Value, ms: f64) -> CaseResult {
    CaseResult {
        params: serde_json::from_value(params).unwrap(),
        checked: true,
        median_ms: Some(ms),
        interval_ms: Some([ms * 0.99, ms * 1.01]),
        samples_ms: vec![ms * 0.999, ms, ms * 1.001],
        ..CaseResult::default()
    }
}

fn finding(cases: &[CaseResult], about: &str) -> Finding {
    let record = Record { axes: PingPong.declaration().axes, cases: cases.into(), ..Record::default() };
    findings::of(&record).into_iter().find(|finding| finding.claim.contains(about)).unwrap()
}

#[test]
fn answers_follow_the_times() {
    let cases = [
        ("life", "rgba2", 1.0),
        ("life", "rgba8", 1.0),
        ("life", "rgba32f", 3.0),
        ("upload", "rgba8", 4.0),
        ("read-back", "rgba8", 6.0),
    ]
    .map(|(workload, format, ms)| case(json!({"workload": workload, "format": format}), ms));
    assert_eq!(finding(&cases, "RGBA8 to process").verdict, Verdict::NotReproduced);
    assert_eq!(finding(&cases, "RGBA32F to process").verdict, Verdict::Reproduced);
    assert_eq!(finding(&cases, "RGBA8 to upload").verdict, Verdict::Untested);
    let Finding { answer, table, .. } = finding(&cases, "stop mattering");
    assert!(answer.starts_with("From pass 90 on") && table[0]["as long as"] == "10.0 passes", "{answer} {table:?}");

    let noisy = cases.clone().map(|case| CaseResult { interval_ms: Some([0.5, 9.0]), ..case });
    assert_eq!(
        [&cases, &noisy].map(|cases| finding(cases, "stop mattering").verdict),
        [Verdict::Measured, Verdict::Unclear]
    );

    let swaps = [("two-fbos", 1.0), ("two-attachments", 1.001), ("reattach", 2.0)];
    let swaps = finding(&swaps.map(|(swap, ms)| case(json!({"swap": swap}), ms)), "swapping");
    assert_eq!(swaps.answer, "Swapping by two-fbos is as fast, within 2.5%, as by two-attachments.");
    assert!(swaps.table[2][""] == "reattach" && swaps.table[2]["slowdown"].starts_with("2.00x"), "{:?}", swaps.table);

    let cause = Some(crate::measure::Cause::CannotDrawTo(crate::gpu::Format::Rgba2));
    let refused = CaseResult { status: Status::Unsupported, cause, ..CaseResult::default() };
    assert_eq!(finding(&[refused], "rendered to").verdict, Verdict::NotReproduced);
}

#[test]
fn each_rise_in_the_time_of_reads_is_one_knee() {
    let sweep = |times: &[f64]| {
        let sets =
            (2..).zip(times).map(|(power, &ms)| case(json!({"workload": "cache", "working_set": 1 << power}), ms));
        finding(&sets.collect::<Vec<_>>(), "texture cache")
    };
    let two = sweep(&[1.0, 1.0, 2.0, 4.0, 4.1, 9.0]);
    assert!(two.answer.contains("between 8 and 16 KiB, and again between 64 and 128 KiB"), "{}", two.answer);
    assert_eq!(Vec::from_iter(two.table.iter().map(|row| &row["at"])), ["32 KiB", "128 KiB"]);
    assert_eq!(sweep(&[1.0, 1.05, 1.1]).verdict, Verdict::Unclear);
}
