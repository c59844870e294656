//! `compare`: every technique on one view, with its error. Its finding comes once the viewpoints are merged.

use anyhow::Result;

use super::case::{Extras, FrameCase};
use super::frames::{Frames, Setup, TURN};
use crate::gpu::Compiler;
use crate::measure::{Axis, Case, Declaration, Experiment, Grid, Metric, Params, Recipe, Review, Scale, Sweep, typed};

pub const NAME: &str = "compare";

struct Compare(Frames);

pub fn make(recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Ok(Box::new(Compare(Frames::new(recipe)?)))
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
        metrics.push(
            Metric::new("worst_turn", "degrees", "With --orbit, the viewpoint that had the most FLIP error").headline(),
        );
        let question = "What does each transparency technique cost on this view, and how far is it from the exact picture? \
                        Pixels have one sample each: there is no antialiasing.";
        Declaration { name: NAME.into(), question: question.into(), axes, metrics, charts: vec![Frames::chart(&[])] }
    }

    fn sweep(&self, scale: Scale) -> Sweep {
        let sizes = if scale.software { ["480x270", "160x90"] } else { ["1920x1080", "960x540"] };
        let methods = || self.0.methods.iter();
        let main = self.0.grid().with("method", methods().map(|method| method.name.as_str()));
        let sides = methods().map(|method| {
            let own = Grid::default().with("method", [method.name.as_str()]);
            method.compared.iter().fold(own, |grid, (axis, values)| grid.with(axis, values.clone()))
        });
        Sweep { main: main.with("size", [sizes[usize::from(scale.quick)]]), sides: sides.collect() }
    }

    fn simplify(&self, params: &mut Params) -> Result<()> {
        self.0.simplify(params)
    }

    fn review(&self, cases: &[Params]) -> Result<Review> {
        self.0.review(cases)
    }

    fn sharing_key(&self, params: &Params) -> Option<String> {
        let (setup, settings) = (typed::<Setup>(params).ok()?, self.0.methods.settings(params).ok()?);
        let leaves_driver_alone =
            settings.array_length().is_none() && !setup.primer.is_on() && !settings.method.is_users();
        leaves_driver_alone.then(|| setup.turn.unwrap_or(0.0).to_string())
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        let extras = Extras { keeps_picture: true, measures_error: true, ..Extras::default() };
        Ok(Box::new(FrameCase::new(compiler, &self.0, params, extras)?))
    }
}
