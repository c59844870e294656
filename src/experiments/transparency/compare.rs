//! `compare`: every technique on one view, with its error. The command and the window both ask for it here.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::case::{Extras, FrameCase};
use super::frames::{Frames, TURN};
use super::verdict::Judge;
use crate::gpu::Compiler;
use crate::measure::{Axis, Case, Chart, Choices, Declaration, Experiment, Finding, Grid, Metric, Params, Plan};
use crate::measure::{Recipe, Record, Request, Review, Scale, Sweep};
use crate::oit::{CONDITIONS, Method, ViewOptions};

pub const NAME: &str = "compare";
pub const MOST_MOTION_FRAMES: u32 = 64;
/// Noisy techniques get further processes only this long, since the choice seldom turns on a few percent.
const BUDGET: Duration = Duration::from_secs(30);

/// What a technique has to meet, and how it is tried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::Args)]
pub struct Criteria {
    /// Name the fastest technique whose FLIP error is at most this where there is transparency, 0 to 1
    #[arg(long, value_name = "FLIP", default_value = "0.01", value_parser = parse_flip, allow_negative_numbers = true)]
    pub max_error: f64,
    /// Leave out techniques that take more video memory than this
    #[arg(long, value_name = "MIB", value_parser = parse_memory, allow_negative_numbers = true)]
    pub max_memory: Option<f64>,
    /// Repeat from this many viewpoints around the scene, and report the worst
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=72))]
    pub orbit: u16,
    /// Also move the camera through this many frames of a short orbit, and report flicker
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=i64::from(MOST_MOTION_FRAMES)))]
    pub motion: Option<u32>,
    /// A small picture with few samples
    #[arg(long)]
    pub quick: bool,
}

impl Default for Criteria {
    fn default() -> Self {
        Self { max_error: 0.01, max_memory: None, orbit: 1, motion: None, quick: false }
    }
}

fn parse_flip(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|flip| (0.0..=1.0).contains(flip)).ok_or("a FLIP error is from 0 to 1, such as 0.01")
}

fn parse_memory(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|mib: &f64| mib.is_finite() && *mib > 0.0).ok_or("it takes a number of MiB above zero")
}

/// The recipe's input.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Input {
    #[serde(flatten)]
    view: ViewOptions,
    criteria: Criteria,
    /// The axes whose values the user chose. Each of those is ranked for itself.
    chosen: Vec<String>,
    /// Further techniques, each with all its settings.
    also: Vec<Params>,
}

impl Criteria {
    /// `recipe` has the shaders and users' techniques. The device and the command are left to fill in.
    pub fn request(
        self,
        recipe: Recipe,
        view: ViewOptions,
        mut choices: Choices,
        also: Vec<Params>,
    ) -> Result<Request> {
        for name in ["scene", "glsl", TURN] {
            let is_single = choices.get(name).is_none_or(|values| values.len() == 1);
            ensure!(is_single, "a comparison takes one value for `{name}`");
        }
        if self.orbit > 1 {
            let first = choices.get(TURN).and_then(|turns| turns[0].as_f64()).unwrap_or(0.0);
            let turn = |step| ((first + f64::from(step) * 360.0 / f64::from(self.orbit)) % 360.0).into();
            choices.insert(TURN.into(), (0..self.orbit).map(turn).collect());
        }
        let input =
            serde_json::to_value(Input { view, criteria: self, chosen: choices.keys().cloned().collect(), also })?;
        let mut plan = if self.quick { Plan::QUICK } else { Plan::THOROUGH };
        // All the techniques together spend that on their fewest processes.
        if choices.contains_key("method") {
            plan.budget = BUDGET;
        }
        let recipe = Recipe { experiment: NAME.into(), input, ..recipe };
        Ok(Request { recipe, choices, amendments: Default::default(), plan, device: None, command: String::new() })
    }
}

struct Compare(Frames, Input);

pub fn make(recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Ok(Box::new(Compare(Frames::new(recipe)?, Option::deserialize(&recipe.input)?.unwrap_or_default())))
}

impl Experiment for Compare {
    fn declaration(&self) -> Declaration {
        let (mut axes, mut metrics) = (self.0.axes(), self.0.metrics(true));
        axes.push(
            Axis::number(TURN, "How far the camera is turned about its target", 0.0..=360.0, &[]).with_unit("degrees"),
        );
        // The scene's own figures are the same for every technique.
        metrics
            .iter_mut()
            .for_each(|metric| metric.headline &= !["fragments", "deepest"].contains(&metric.name.as_str()));
        let flicker =
            "With --motion, the most change between two frames that the exact pictures lack, in 8-bit steps a pixel";
        metrics.extend([
            Metric::new("flicker", "", flicker).headline(),
            Metric::new("worst_turn", "degrees", "With --orbit, the viewpoint that had the most error").headline(),
            Metric::new(
                "within_error",
                "",
                "1 if flip_covered is within --max-error, and flip_worst within ten times that",
            ),
            Metric::new("best", "", "1 for the best of the settings that were tried for a technique"),
            Metric::new("technique", "", "The technique, with the settings that tell it from the others"),
            Metric::new("standing", "", "What the verdict makes of it"),
            Metric::new("needs", "", "What it needs of the API"),
            Metric::new(
                "colour_spread",
                "",
                "The standard deviation of the transparent surfaces' colours, in sRGB steps",
            ),
            Metric::new(
                "compute_advantage",
                "x",
                "The speed of compute shaders over that of fragment shaders on this device",
            ),
        ]);
        let error = vec!["flip_covered".to_owned()];
        let times = Frames::chart(&CONDITIONS);
        let mut charts = vec![Chart { title: "Error".into(), y: error.clone(), ..times.clone() }, times];
        for axis in CONDITIONS {
            let along = Chart {
                x: axis.into(),
                if_varied: Some(axis.into()),
                split_by: CONDITIONS.into_iter().filter(|other| *other != axis).map(String::from).collect(),
                ..Chart::default()
            };
            charts.insert(0, Chart { title: format!("Error by {axis}"), y: error.clone(), ..along.clone() });
            charts.insert(0, Chart { title: format!("Time by {axis}"), log_y: true, ..along });
        }
        let question =
            "What does each transparency technique cost on this view, and how far is it from the exact picture?";
        Declaration { name: NAME.into(), question: question.into(), axes, metrics, charts }
    }

    fn sweep(&self, scale: Scale) -> Sweep {
        let sizes = if scale.software { ["480x270", "160x90"] } else { ["1920x1080", "960x540"] };
        let main = self.0.grid().with("method", self.0.methods.iter().map(|method| method.name.as_str()));
        let tried = |method: &Method, axes: &[(String, Vec<_>)]| {
            let own = Grid::default().with("method", [method.name.as_str()]);
            axes.iter().fold(own, |grid, (axis, values)| grid.with(axis, values.clone()))
        };
        // Each axis alone as well, for when the user's choice on another rules the combinations out.
        let sides = self.0.methods.iter().flat_map(|method| {
            [&method.compared[..]].into_iter().chain(method.compared.chunks(1)).map(|axes| tried(method, axes))
        });
        let pinned =
            |own: &Params| own.iter().fold(Grid::default(), |grid, (axis, value)| grid.with(axis, [value.clone()]));
        let sides = sides.chain(self.1.also.iter().map(pinned)).collect();
        Sweep { main: main.with("size", [sizes[usize::from(scale.quick)]]), sides }
    }

    fn simplify(&self, params: &mut Params) -> Result<()> {
        self.0.simplify(params)
    }

    fn review(&self, cases: &[Params]) -> Result<Review> {
        self.0.review(cases)
    }

    fn sharing_key(&self, params: &Params) -> Option<String> {
        let (setup, settings) = (self.0.setup(params).ok()?, self.0.methods.settings(params).ok()?);
        let leaves_driver_alone =
            settings.array_length().is_none() && !setup.primer.is_on() && !settings.method.is_users();
        leaves_driver_alone
            .then(|| format!("{} {:?} {:?} {:?}", setup.size, setup.opacity, setup.turn, setup.conditions))
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        let compares = Some(self.1.criteria.motion.unwrap_or(0));
        let extras = Extras { keeps_picture: true, compares, ..Extras::default() };
        Ok(Box::new(FrameCase::new(compiler, &self.0, params, extras)?))
    }

    fn conclude(&self, record: &mut Record) {
        Judge { criteria: self.1.criteria, methods: &self.0.methods, chosen: &self.1.chosen }.conclude(record);
    }

    fn findings(&self, record: &Record) -> Vec<Finding> {
        // Only a concluded record has any.
        record.findings.clone()
    }
}
