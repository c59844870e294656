//! Experiments that users bring: bare shaders and experiment files. `docs/experiment-files.md` describes both.
//!
//! The files become a `Description`, which gives a `Plan` for each case, which a worker runs as a `UserCase`.

mod across;
mod findings;
mod outcomes;
mod output;
mod run;

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::Primer;
pub use crate::description::Options;
use crate::description::plan::Plan;
use crate::description::{CONTEXT, Description, Files, Kind, VARIANT, format, work};
use crate::files::Reach;
use crate::gpu::Compiler;
use crate::measure::{Case, Chart, ChartKind, Declaration, Experiment, Finding, Grid, Metric, Params, Recipe};
use crate::measure::{CaseResult, Record, Review, SHARES, Scale, Sweep, Trial, typed};
use crate::runtime::Exported;

pub const NAME: &str = "file";
pub const TEMPLATE: &str = include_str!("../../../assets/template.toml");

impl Options {
    /// Reads and checks everything. Also gives each file that it looked for, which is wanted most when it fails.
    pub fn open(&self, reach: &Reach) -> (Result<serde_json::Value>, Vec<PathBuf>) {
        let mut files = Files::default();
        let mut open = || {
            let mesh = self.mesh.iter().filter(|mesh| !crate::scene::is_built_in(mesh)).map(PathBuf::from);
            files.allow(&Vec::from_iter(self.paths.iter().cloned().chain(mesh)), reach)?;
            let path = &self.paths[0];
            if Kind::of_name(path) == Some(Kind::Experiment)
                && Kind::of_text(&files.text(path)?) == Some(Kind::Technique)
            {
                bail!(
                    "{0} is a technique, not an experiment; `vitro compare --methods tuned,{0}` measures it",
                    path.display()
                );
            }
            UserExperiment::load(self, &mut files)?;
            Ok(serde_json::to_value((self, &files))?)
        };
        (open(), files.sought.into_iter().collect())
    }
}

/// The recipe's input is what [`Options::open`] gives.
pub fn make(recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    let (options, mut files) = Deserialize::deserialize(&recipe.input)?;
    let options = Options { keeps_picture: recipe.keeps_pictures, ..options };
    Ok(Box::new(UserExperiment::load(&options, &mut files)?))
}

struct UserExperiment {
    description: Rc<Description>,
    claims: Vec<findings::Claim>,
}

impl UserExperiment {
    fn load(options: &Options, files: &mut Files) -> Result<Self> {
        let description = Description::load(options, files, Primer::axes().into())?;
        let claims = findings::claims(&description).map_err(|error| description.explain(error))?;
        Ok(Self { description: Rc::new(description), claims })
    }

    fn plan(&self, params: &Params) -> Result<Plan> {
        Plan::new(&self.description, params).map_err(|error| self.description.explain(error))
    }
}

impl Experiment for UserExperiment {
    fn declaration(&self) -> Declaration {
        let (description, keys) = (&self.description, self.description.keys());
        let metric = |(name, keys): &(format::Word, format::MetricKeys)| {
            Metric::new(name.get_ref(), &keys.unit, &keys.about).headline()
        };
        let mut metrics: Vec<Metric> = keys.metric.0.iter().map(metric).collect();
        // Without charts of its own a result gets the time by its longest axis.
        let is_untimed =
            description.variants.iter().flat_map(|(_, keys)| &keys.pass.0).all(|(_, pass)| !pass.is_timed());
        let y = Vec::from_iter(metrics.iter().map(|metric| metric.name.clone()));
        let charts = Vec::from_iter(is_untimed.then(|| Chart { kind: ChartKind::Bars, y, ..Chart::default() }));
        if description
            .variants
            .iter()
            .flat_map(|(_, keys)| &keys.pass.0)
            .any(|(_, pass)| pass.calls.is_some() && pass.is_timed())
        {
            let abouts =
                ["Until the timed calls have returned", "From the first of their work to the last, by the GPU's timer"];
            metrics
                .extend(SHARES.into_iter().zip(abouts).map(|(name, about)| Metric::new(name, "ms", about).headline()));
        }
        let checks: indexmap::IndexSet<&str> =
            description.variants.iter().flat_map(|(_, keys)| keys.check.names()).collect();
        metrics.extend(
            checks.into_iter().map(|name| Metric::new(&across::outcome_metric(name), "", "The check's outcome")),
        );
        Declaration {
            name: description.name(),
            question: keys.question.clone().unwrap_or("How long does each case take?".into()),
            axes: description.axes(),
            metrics,
            charts,
        }
    }

    fn sweep(&self, scale: Scale) -> Sweep {
        let mut main = Grid::default();
        for axis in self.description.axes() {
            let mut values = match self.description.stated.get(&axis.name) {
                Some(stated) => stated.clone(),
                None if axis.name == self.description.size_axis => {
                    vec![axis.values[usize::from(scale.software)].clone()]
                }
                None if axis.name == VARIANT || self.description.own_axes.contains(&axis) => axis.values.clone(),
                None => continue,
            };
            if scale.quick && values.iter().all(|value| value.is_number()) {
                let ends = [values[0].clone(), values[values.len() - 1].clone()];
                values.retain(|value| {
                    ends.contains(value) || self.claims.iter().any(|claim| claim.names(&axis.name, value))
                });
            }
            main = main.with(&axis.name, values);
        }
        Sweep { main, sides: Vec::new() }
    }

    fn simplify(&self, params: &mut Params) -> Result<()> {
        if !typed::<Primer>(params)?.is_on() {
            params.shift_remove("primer_length");
        }
        Ok(())
    }

    fn review(&self, cases: &[Params]) -> Result<Review> {
        let mut kept_bytes = 0u64;
        for params in cases {
            let plan = self.plan(params)?;
            let picture =
                u64::from(self.description.options.keeps_picture) * plan.size().as_u64vec2().element_product() * 3;
            kept_bytes = kept_bytes.saturating_add(plan.compared_bytes()).saturating_add(picture);
        }
        let kept = self.description.options.check_memory(kept_bytes);
        kept.map_err(|error| error.context("every case's output is kept until all can be compared"))?;
        let Description { files, options, .. } = &*self.description;
        Ok(Review {
            warnings: self.description.keys().warnings.clone(),
            work: work::of(&self.description, cases),
            files: files.quotable(&options.paths),
        })
    }

    fn needs_wall_clock(&self, params: &Params) -> bool {
        let mut passes = self.description.variants.iter().flat_map(|(_, keys)| &keys.pass.0);
        // One clock for all its cases, since they are compared.
        let profiles = self.description.choices_of(CONTEXT).chain([self.description.profile_of(params).to_string()]);
        profiles.into_iter().any(|name| name.to_lowercase().contains("gles"))
            || passes.any(|(_, pass)| {
                pass.is_timed()
                    && [&pass.upload, &pass.read, &pass.compile, &pass.calls].iter().any(|key| key.is_some())
            })
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        typed::<Primer>(params)?.apply(compiler)?;
        Ok(Box::new(run::UserCase::new(compiler, Rc::clone(&self.description), self.plan(params)?, params)?))
    }

    fn export(&self, compiler: &mut Compiler, params: &Params) -> Result<Exported> {
        ensure!(!typed::<Primer>(params)?.is_on(), "an export has no primer");
        run::export(compiler, &self.description, params)
    }

    fn conclude(&self, record: &mut Record) {
        across::conclude(&self.description, record);
        for place in 0..record.cases.len() {
            record.cases[place].expected = self.claims.iter().any(|claim| claim.expects(record, &record.cases[place]));
        }
    }

    fn against(&self, before: &CaseResult, after: &CaseResult) -> Option<Trial> {
        across::against(before, after)
    }

    fn findings(&self, record: &Record) -> Vec<Finding> {
        findings::of(&self.description, &self.claims, record)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn a_damaged_file_is_refused_by_name_or_planned() {
        let (folder, fixture) = (tempfile::tempdir().unwrap(), Path::new("tests/fixtures/format-1"));
        std::fs::copy(fixture.join("experiment.png"), folder.path().join("experiment.png")).unwrap();
        let options = Options { paths: vec![folder.path().join("damaged.toml")], ..Options::default() };
        let mut planned = 0;
        for (seed, bytes) in crate::testing::damaged_copies(&std::fs::read(fixture.join("experiment.toml")).unwrap()) {
            std::fs::write(&options.paths[0], bytes).unwrap();
            let plan = |input| {
                let experiment = make(&Recipe { input, ..Recipe::default() })?;
                experiment.review(&[crate::measure::completed(&experiment.declaration().axes, &Params::new())])
            };
            match options.open(&Reach::default()).0.and_then(plan) {
                Ok(_) => planned += 1,
                Err(error) => assert!(format!("{error:#}").contains("damaged.toml"), "seed {seed}: {error:#}"),
            }
        }
        assert!(planned > 20);
    }
}
