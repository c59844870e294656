//! `expansion`: each input gives any number of outputs, packed in order. By geometry shader, or in compute?

mod compute;
mod cuda;
mod expander;
mod feedback;
mod findings;
pub mod rule;
#[cfg(test)]
mod tests;

use anyhow::{Result, bail};
use serde::Deserialize;
use strum::VariantArray;

use self::expander::Fit;
pub use self::expander::{Expander, Method, difference};
use self::rule::{Counts, LARGEST_COUNT, Rule};
use crate::gpu::{Compiler, Frame, Need, Unsupported};
use crate::kernel::{Api, Queue};
use crate::measure::{Axis, Case, Chart, ChartKind, Check, Declaration, Domain, Experiment, Finding, Grid, Metric};
use crate::measure::{Params, Recipe, Record, Scale, Sweep, api_axis, open_queue, typed};

pub const NAME: &str = "expansion";
/// The curve grows about tenfold and shrinks again, every nine generations.
const HALVINGS: u32 = 3;
pub const FEWEST_VERTICES: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
struct Setup {
    api: Api,
    method: Method,
    inputs: u32,
    counts: Counts,
    largest: u32,
    max_vertices: u32,
    payload: u32,
    generations: u32,
}

impl Setup {
    fn rule(&self) -> Rule {
        if self.counts == Counts::Curve { Rule::Curve } else { Rule::Repeat { words: self.payload as usize / 4 } }
    }

    fn seed(&self) -> Vec<u32> {
        self.counts.seed(self.inputs, self.rule().words(), self.largest)
    }

    fn spacings(&self) -> Vec<u32> {
        let generations = if self.counts == Counts::Curve { self.generations } else { 1 };
        (0..generations).map(|generation| rule::spacing(self.inputs, HALVINGS, generation)).collect()
    }
}

struct Expansion;

pub fn make(_recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Ok(Box::new(Expansion))
}

impl Experiment for Expansion {
    fn declaration(&self) -> Declaration {
        let method = Axis {
            colours: Method::VARIANTS.iter().map(|method| (method.to_string(), method.colour())).collect(),
            ..Axis::choice("method", "Geometry shader; count, scan and scatter; or unordered append", Method::VARIANTS)
        };
        let sizes = [1 << 14, 1 << 18, 1 << 22, 1 << 26];
        let payload = Axis::integer("payload", "The size of each input and output", 4..=16, &[4, 8, 16]);
        let counts = "Outputs an input: 0 to 4; 2; none for 15 in 16; 1, but `largest` for 1 in 1024; none; or 0 to 2 \
                      by its neighbours on a curve";
        let only_random = Params::from([("counts".into(), "random".into()), ("payload".into(), 4.into())]);
        let lines = |title: &str, x: &str, only: (&str, serde_json::Value)| Chart {
            title: title.into(),
            x: x.into(),
            log_x: true,
            log_y: true,
            only: only_random.clone().into_iter().chain([(only.0.into(), only.1)]).collect(),
            if_varied: Some(x.into()),
            ..Chart::default()
        };
        let each_case = Chart { title: "Time of each case".into(), kind: ChartKind::Bars, ..Chart::default() };
        Declaration {
            name: NAME.into(),
            question: "When each input gives any number of outputs, packed in order, which is faster: a geometry \
                       shader with transform feedback, or counting, scanning and scattering in compute?"
                .into(),
            axes: vec![
                api_axis(&[Api::Cuda]),
                method,
                Axis::integer("inputs", "The length of the list", 0..=1 << 26, &sizes).with_default(1 << 18),
                Axis::choice("counts", counts, Counts::VARIANTS),
                Axis::integer("largest", "The count of the few large inputs", 1..=LARGEST_COUNT, &[200, 2000])
                    .with_unit("outputs"),
                Axis::integer(
                    "max_vertices",
                    "What the geometry shader declares",
                    1..=4096,
                    &[FEWEST_VERTICES, 32, 256],
                ),
                Axis { domain: Domain::Choice, ..payload.with_unit("bytes") },
                Axis::integer("generations", "Passes of the curve, from buffer to buffer", 1..=1000, &[18, 90]),
            ],
            metrics: vec![
                Metric::new("outputs", "", "Items in the last generation").headline(),
                Metric::new("longest", "", "Items in the longest generation"),
                Metric::new("regrown", "", "How often the output buffer was found full and regrown, before timing"),
                Metric::new("count_from", "", "How a generation learns the length of the one before"),
            ],
            charts: vec![
                lines("Time by number of inputs", "inputs", ("max_vertices", FEWEST_VERTICES.into())),
                lines("Time by declared max_vertices", "max_vertices", ("method", "feedback".into())),
                Chart { log_y: true, split_by: vec!["counts".into()], ..each_case },
            ],
        }
    }

    fn sweep(&self, scale: Scale) -> Sweep {
        let (sizes, usual): (&[u32], u32) = match scale {
            Scale { quick: true, software: true, .. } => (&[1 << 14], 1 << 14),
            Scale { quick: true, .. } => (&[1 << 18], 1 << 18),
            Scale { software: true, .. } => (&[1 << 12, 1 << 15, 1 << 18], 1 << 15),
            Scale { .. } => (&[1 << 14, 1 << 18, 1 << 22], 1 << 22),
        };
        let side = |methods: &[&str], inputs: u32| {
            Grid::default().with("method", methods.iter().copied()).with("inputs", [inputs])
        };
        let (all, ordered) = (["feedback", "scan", "atomic"], ["feedback", "scan"]);
        let mut sides = vec![
            side(&["feedback"], usual.min(1 << 18))
                .with("max_vertices", if scale.quick { vec![32] } else { vec![32, 256] }),
            side(&ordered, usual / 64).with("counts", ["curve"]),
        ];
        let cuda = scale.apis.side(&[Api::Cuda]).with("method", ["scan"]);
        sides.push(cuda.clone());
        if !scale.quick {
            sides.push(cuda.clone().with("inputs", [usual / 64]).with("counts", ["curve"]));
            sides.extend((!scale.software).then(|| cuda.with("inputs", [1 << 26])));
            sides.extend([
                side(&all, usual).with("counts", ["constant", "mostly-zero"]),
                side(&all, usual / 16).with("counts", ["few-large"]).with("max_vertices", [256]),
                side(&ordered, usual).with("payload", [16]),
            ]);
            sides.extend((!scale.software).then(|| side(&["scan"], 1 << 26)));
        }
        Sweep { main: Grid::default().with("method", all).with("inputs", sizes.iter().copied()), sides }
    }

    fn simplify(&self, params: &mut Params) -> Result<()> {
        let Setup { method, counts, .. } = typed(params)?;
        params.retain(|axis, _| match axis.as_str() {
            "largest" => counts == Counts::FewLarge,
            "max_vertices" => method == Method::Feedback,
            "payload" => counts != Counts::Curve,
            "generations" => counts == Counts::Curve,
            _ => true,
        });
        Ok(())
    }

    fn sharing_key(&self, params: &Params) -> Option<String> {
        // A driver may keep the room that it set aside for a geometry shader's outputs.
        Some(params.get("max_vertices")?.to_string())
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        let setup: Setup = typed(params)?;
        let (most, declared) = (setup.counts.most(setup.largest), setup.max_vertices);
        let queue = match (setup.api, setup.method) {
            (Api::Glsl, _) => None,
            (api, Method::Scan) => Some(open_queue(api, compiler.gpu())?),
            _ => bail!(Unsupported("only `scan` has kernels in CUDA".into())),
        };
        let mut expander = match &queue {
            Some(queue) => Expander::in_cuda(compiler, queue.clone(), setup.rule())?,
            // With the larger of the two, so that a count past the device's limit is reported as that.
            None => Expander::new(compiler, setup.method, setup.rule(), declared.max(most))?,
        };
        if setup.method == Method::Feedback && most > declared {
            bail!(Unsupported(format!("an input gives up to {most} outputs, but max_vertices is {declared}")));
        }
        let (seed, spacings) = (setup.seed(), setup.spacings());
        let fit = expander.load(&seed, &spacings)?;
        let count_from = (spacings.len() > 1).then(|| match setup.method {
            Method::Feedback if compiler.gpu().capabilities().has(Need::FeedbackDraws) => "glDrawTransformFeedback",
            Method::Feedback => "a query",
            Method::Scan if queue.is_some() => "the list's header",
            Method::Scan | Method::Atomic => "an indirect dispatch",
        });
        Ok(Box::new(ExpansionCase { setup, expander, seed, spacings, fit, count_from, queue }))
    }

    fn findings(&self, record: &Record) -> Vec<Finding> {
        findings::of(record)
    }
}

struct ExpansionCase {
    setup: Setup,
    expander: Expander,
    seed: Vec<u32>,
    spacings: Vec<u32>,
    fit: Fit,
    count_from: Option<&'static str>,
    queue: Option<Queue>,
}

impl Case for ExpansionCase {
    fn run(&mut self, frame: &mut Frame) -> Result<()> {
        self.expander.rewind();
        self.spacings.iter().try_for_each(|&spacing| self.expander.step(frame, spacing))
    }

    fn check(&mut self) -> Result<Check> {
        let (rule, mut found) = (self.setup.rule(), self.expander.output()?);
        let first = rule.apply(&self.seed, self.spacings[0]);
        let mut expected = self.spacings[1..].iter().fold(first, |list, &spacing| rule.apply(&list, spacing));
        if self.setup.method == Method::Atomic {
            sort_items(&mut found, rule.words());
            sort_items(&mut expected, rule.words());
        }
        Ok(Check::compared(difference(&found, &expected, rule.words()))
            .metric("outputs", found.len() / rule.words())
            .metric("longest", (self.spacings.len() > 1).then_some(self.fit.longest))
            .metric("regrown", self.fit.regrown)
            .metric("count_from", self.count_from))
    }

    fn queue(&self) -> Option<&Queue> {
        self.queue.as_ref()
    }
}

fn sort_items(list: &mut [u32], words: usize) {
    match words {
        1 => list.sort_unstable(),
        2 => list.as_chunks_mut::<2>().0.sort_unstable(),
        _ => list.as_chunks_mut::<4>().0.sort_unstable(),
    }
}
