//! What a compiler tells of a case's programs, as metrics of that case.

use indexmap::IndexMap;
use serde_json::Value;

use super::{Chart, Metric, Record};
use crate::gpu::ShaderListing;

pub fn compiler_metrics() -> [Metric; 4] {
    [
        Metric::new("registers", "", "Vector registers of one invocation, in the shader that has the most"),
        Metric::new("spills", "", "Spills to scratch memory, in the shader that has the most"),
        Metric::new("scratch_bytes", "bytes", "Scratch memory of one invocation, in the shader that has the most"),
        Metric::new("instructions", "", "Instructions of the longest shader"),
    ]
}

/// A figure that the driver tells of only some stages might be larger in the others, so the case has none.
pub(super) fn figures_of(programs: &[&ShaderListing]) -> IndexMap<String, Value> {
    let largest = |name: &String| {
        let each = programs.iter().flat_map(|program| {
            let told =
                |stage: &String| program.stages.iter().find(|own| own.stage == *stage)?.figures.get(name).copied();
            program.sources.iter().map(move |source| told(&source.stage))
        });
        each.collect::<Option<Vec<u64>>>()?.into_iter().max()
    };
    let figure = |Metric { name, .. }| largest(&name).map(|value| (name, value.into()));
    compiler_metrics().into_iter().filter_map(figure).collect()
}

impl Record {
    /// Describes those that its cases have. Without a run they are all that there is to show.
    pub(super) fn declare_compiler_metrics(&mut self) {
        let mut told = Vec::from(compiler_metrics());
        told.retain(|metric| self.cases.iter().any(|case| case.metrics.contains_key(&metric.name)));
        if self.compiled_only {
            let chart = |Metric { name, .. }: &Metric| Chart::bars().showing(&name.replace('_', " "), &[name]);
            self.question = "What does the driver's compiler make of its shaders?".into();
            self.charts = told.iter().map(chart).collect();
            self.metrics = told.into_iter().map(Metric::headline).collect();
        } else {
            told.retain(|metric| self.metrics.iter().all(|own| own.name != metric.name));
            self.metrics.extend(told);
        }
    }
}
