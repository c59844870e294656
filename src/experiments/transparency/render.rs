//! `render`: one technique on one view, with its picture.

use anyhow::Result;

use super::case::{Extras, FrameCase};
use super::frames::Frames;
use crate::gpu::Compiler;
use crate::measure::{Case, Declaration, Experiment, Params, Recipe, Review, Scale, Sweep};
use crate::runtime::Exported;

pub const NAME: &str = "render";

struct Render(Frames);

pub fn make(recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    Ok(Box::new(Render(Frames::new(recipe)?)))
}

impl Experiment for Render {
    fn declaration(&self) -> Declaration {
        Declaration {
            name: NAME.into(),
            question: "How long does each pass of this picture take?".into(),
            axes: self.0.axes(),
            metrics: self.0.metrics(false),
            charts: vec![Frames::chart(&["scene", "stage"])],
        }
    }

    fn sweep(&self, _scale: Scale) -> Sweep {
        Sweep { main: self.0.grid(), sides: Vec::new() }
    }

    fn simplify(&self, params: &mut Params) -> Result<()> {
        self.0.simplify(params)
    }

    fn review(&self, cases: &[Params]) -> Result<Review> {
        self.0.review(cases)
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        Ok(Box::new(FrameCase::new(compiler, &self.0, params, Extras { keeps_picture: true, ..Extras::default() })?))
    }

    fn export(&self, compiler: &mut Compiler, params: &Params) -> Result<Exported> {
        let case = FrameCase::new(compiler, &self.0, params, Extras::default())?;
        case.renderer.export(&case.surfaces, &case.subject.view)
    }
}
