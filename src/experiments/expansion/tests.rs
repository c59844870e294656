use serde_json::json;

use super::rule::{letter_of, repeated_letter};
use super::*;
use crate::gpu::{Gpu, ShaderFiles};
use crate::measure::{CaseResult, Status, Verdict};

fn compiler() -> Compiler {
    Compiler::new(&Gpu::headless(None).unwrap(), ShaderFiles::default())
}

fn expanded(gpu: &Gpu, expander: &mut Expander, spacings: &[u32]) -> Result<Vec<u32>> {
    Frame::once(gpu, |frame| spacings.iter().try_for_each(|&spacing| expander.step(frame, spacing)))?;
    expander.output()
}

#[test]
fn every_method_repeats_the_letters_after_regrowing_its_buffer() {
    let mut compiler = compiler();
    let seed = [(b'A', 2), (b'B', 3), (b'C', 5), (b'D', 2)].map(|(letter, count)| repeated_letter(letter, count));
    for &method in Method::VARIANTS {
        let mut expander = Expander::new(&mut compiler, method, Rule::Repeat { words: 1 }, 5).unwrap();
        assert_eq!(expander.load(&seed, &[0]).unwrap(), Fit { regrown: 1, longest: 12 });
        let letters: String =
            expanded(compiler.gpu(), &mut expander, &[0]).unwrap().into_iter().map(letter_of).collect();
        assert_eq!(letters, "AABBBCCCCCDD", "{method}");

        expander.load(&seed, &[]).unwrap();
        let error = expanded(compiler.gpu(), &mut expander, &[0]).unwrap_err().to_string();
        assert!(error.contains("full: 12 outputs generated, 4 written"), "{method}: {error}");
    }
}

#[test]
fn outputs_match_the_cpu_on_either_side_of_a_tile_and_with_none() {
    let mut compiler = compiler();
    for (&method, words) in Method::VARIANTS.iter().flat_map(|method| [1, 2, 4].map(|words| (method, words))) {
        let (rule, tile) = (Rule::Repeat { words }, 2048 / words as u32);
        let largest = if method == Method::Feedback { 200 } else { LARGEST_COUNT };
        let mut expander = Expander::new(&mut compiler, method, rule, 200).unwrap();
        let sizes = [0, 1, tile - 1, tile, tile + 1].map(|inputs| (Counts::Random, inputs));
        let kinds =
            [Counts::Zero, Counts::Constant, Counts::MostlyZero, Counts::FewLarge].map(|kind| (kind, 5 * tile + 3));
        for (counts, inputs) in sizes.into_iter().chain(kinds) {
            let seed = counts.seed(inputs, words, largest);
            expander.load(&seed, &[0]).unwrap();
            let mut lists = [expanded(compiler.gpu(), &mut expander, &[0]).unwrap(), rule.apply(&seed, 0)];
            if method == Method::Atomic {
                lists.iter_mut().for_each(|list| sort_items(list, words));
            }
            assert_eq!(difference(&lists[0], &lists[1], words), None, "{method}, {inputs} {counts} of {words} words");
        }
    }
}

#[test]
fn the_scan_is_right_for_any_length_and_counts() {
    let (mut compiler, rule, mut random) = (compiler(), Rule::Repeat { words: 1 }, fastrand::Rng::with_seed(1));
    let mut expander = Expander::new(&mut compiler, Method::Scan, rule, 0).unwrap();
    for round in 0..40 {
        let (inputs, most) = (random.u32(..2 << (round % 14)), random.u32(1..=2 << (round % 6)));
        let seed: Vec<u32> =
            (0..inputs).map(|_| repeated_letter(random.uppercase() as u8, random.u32(..=most))).collect();
        expander.load(&seed, &[0]).unwrap();
        let found = expanded(compiler.gpu(), &mut expander, &[0]).unwrap();
        assert_eq!(difference(&found, &rule.apply(&seed, 0), 1), None, "round {round}");
    }
}

#[test]
fn workgroups_take_several_tiles_of_a_long_list() {
    let (mut compiler, rule) = (compiler(), Rule::Repeat { words: 4 });
    let seed = Counts::MostlyZero.seed(compute::MOST_GROUPS * 512 + 1, 4, 0);
    let mut expander = Expander::new(&mut compiler, Method::Scan, rule, 0).unwrap();
    expander.load(&seed, &[]).unwrap();
    assert_eq!(difference(&expanded(compiler.gpu(), &mut expander, &[0]).unwrap(), &rule.apply(&seed, 0), 4), None);
}

#[test]
fn a_curve_grows_and_shrinks_as_on_the_cpu() {
    let mut compiler = compiler();
    for method in [Method::Feedback, Method::Scan] {
        let mut expander = Expander::new(&mut compiler, method, Rule::Curve, FEWEST_VERTICES).unwrap();
        for points in [0, 1, 2, 1021, 1022] {
            let spacings: Vec<u32> = (0..9).map(|generation| rule::spacing(points, HALVINGS, generation)).collect();
            let seed = rule::circle(points);
            let fit = expander.load(&seed, &spacings).unwrap();
            let expected = spacings.iter().fold(seed, |list, &spacing| Rule::Curve.apply(&list, spacing));
            let found = expanded(compiler.gpu(), &mut expander, &spacings).unwrap();
            assert_eq!(difference(&found, &expected, 2), None, "{method}, {points} points");
            assert!(points < 3 || fit.longest > 6 * points && found.len() / 2 < fit.longest as usize / 2, "{fit:?}");
        }
    }
}

#[test]
fn verdicts_follow_the_times_and_the_checks() {
    use Verdict::*;
    let case = |method: &str, inputs: u32, max_vertices: u32, ms: f64| CaseResult {
        params: serde_json::from_value(json!({"method": method, "inputs": inputs, "max_vertices": max_vertices}))
            .unwrap(),
        checked: true,
        median_ms: Some(ms),
        samples_ms: vec![ms * 0.999, ms, ms * 1.001],
        metrics: [("outputs".to_owned(), json!(9))].into(),
        ..CaseResult::default()
    };
    let verdicts = |cases: &[CaseResult]| {
        let record = Record { axes: Expansion.declaration().axes, cases: cases.into(), ..Record::default() };
        findings::of(&record)[..5].iter().map(|finding| finding.verdict).collect::<Vec<_>>()
    };
    let small = [case("feedback", 8, 4, 0.1), case("scan", 8, 4, 0.3)];
    assert_eq!(verdicts(&small), [Reproduced, Reproduced, NotReproduced, Untested, Untested]);
    let large = [case("feedback", 64, 4, 2.0), case("feedback", 64, 32, 8.0), case("scan", 64, 4, 1.0)];
    assert_eq!(verdicts(&[&small[..], &large].concat()), [Reproduced, Reproduced, Reproduced, Reproduced, Untested]);
    let wrong_scan = [small[0].clone(), CaseResult { status: Status::Wrong, ..small[1].clone() }];
    assert_eq!(verdicts(&wrong_scan), [Reproduced, NotReproduced, Untested, Untested, Untested]);
}
