//! Made-up records for the tests of findings, and a compiler for the tests of kernels.

use serde_json::Value;

use crate::gpu::{Compiler, Gpu, ShaderFiles};
use crate::measure::{CaseResult, Experiment, Finding, Record, Scale, completed, typed};

pub fn compiler() -> Compiler {
    Compiler::new(&Gpu::headless(None).unwrap(), ShaderFiles::default())
}

/// The default sweep on an imaginary device. `model` gives a case's time and metrics, and its three processes differ by
/// the share `noise`.
pub fn made_up<P: serde::de::DeserializeOwned>(
    experiment: &dyn Experiment,
    noise: f64,
    model: impl Fn(P) -> (f64, Value),
) -> Record {
    let declaration = experiment.declaration();
    let case = |params| {
        let (ms, metrics) = model(typed(&completed(&declaration.axes, &params)).unwrap());
        CaseResult {
            params,
            checked: true,
            median_ms: Some(ms),
            samples_ms: vec![ms / (1.0 + noise), ms, ms * (1.0 + noise)],
            metrics: serde_json::from_value(metrics).unwrap(),
            ..CaseResult::default()
        }
    };
    let cases = crate::measure::Amendments::default().cases(experiment, Scale::default(), &Default::default()).unwrap();
    let cases = cases.into_iter().map(case).collect();
    let mut record = Record { cases, axes: declaration.axes, charts: declaration.charts, ..Record::default() };
    experiment.annotate(&mut record);
    record.findings = experiment.findings(&record);
    record
}

/// The one finding whose claim has these words.
pub fn finding<'a>(findings: &'a [Finding], words: &str) -> &'a Finding {
    match findings.iter().filter(|finding| finding.claim.contains(words)).collect::<Vec<_>>()[..] {
        [only] => only,
        _ => panic!("`{words}` does not pick one of {findings:#?}"),
    }
}
