//! A worker's side of the window: any technique's picture or times, the exact picture, or a pixel's fragments, all of one scene.

use anyhow::{Context, Result};
use glam::UVec2;
use serde::{Deserialize, Serialize};

use crate::gpu::{Clock, Compiler, Gpu, ShaderFiles};
use crate::measure::{LiveFrame, Params};
use crate::oit::{DepthCounts, Exact, FrameReport, Methods, PixelLayer, Renderer, Surfaces, View};

/// A time is the median of this many frames, or of as many as take this long.
const TIMED_FRAMES: usize = 5;
const TIMED_MS: f64 = 150.0;
/// So many of the latest techniques keep their memory, and so many their shaders. All together could take gigabytes.
const KEPT_WHOLE: usize = 2;
const KEPT: usize = 20;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Wanted {
    Picture,
    /// Noise averages out while the view stays. It keeps its alpha.
    AccumulatedPicture,
    Times,
    /// Its pixels are followed by each one's number of fragments.
    Exact,
    /// From the top left of the last exact picture.
    Layers(UVec2),
}

#[derive(Serialize, Deserialize)]
pub struct Wish {
    pub wanted: Wanted,
    pub technique: Params,
    /// Counts the saves of shaders. An earlier number means the shaders as they were then.
    pub saves: u32,
    pub view: View,
}

/// What comes with a live frame's pixels.
#[derive(Default, Serialize, Deserialize)]
pub struct LiveFigures {
    pub report: FrameReport,
    pub gpu_bytes: u64,
    /// How many frames the picture has accumulated, if it does that.
    pub frames: Option<u32>,
    /// Those of vitro's own shaders that the technique is made from.
    pub shaders: Vec<String>,
    pub times_ms: Vec<f64>,
    pub layers: Vec<PixelLayer>,
}

impl LiveFigures {
    pub fn of(renderer: &Renderer, report: FrameReport, shaders: &[String]) -> Self {
        let (gpu_bytes, frames) = (renderer.gpu_bytes(), renderer.accumulated_frames());
        Self { report, gpu_bytes, frames, shaders: shaders.into(), ..Self::default() }
    }
}

struct Built {
    of: (Params, u32),
    renderer: Renderer,
    shaders: Vec<String>,
    /// Of its last frame, while it has its memory.
    view: Option<View>,
}

pub struct Studio {
    gpu: Gpu,
    files: ShaderFiles,
    methods: Methods,
    /// The latest last.
    built: Vec<Built>,
    exact: Option<(u32, Exact)>,
    counts: Option<DepthCounts>,
}

impl Studio {
    pub fn new(gpu: &Gpu, files: ShaderFiles, methods: Methods) -> Self {
        Self { gpu: gpu.clone(), files, methods, built: Vec::new(), exact: None, counts: None }
    }

    /// The frame's figures are a `Result`, since one technique's failure does not end the worker.
    pub fn answer(&mut self, wish: &Wish, surfaces: &Surfaces, clock: Clock) -> Result<LiveFrame> {
        let mut frame = LiveFrame { size: wish.view.size, ..LiveFrame::default() };
        let figures = match wish.wanted {
            Wanted::Exact => self.draw_exact(wish, surfaces, &mut frame),
            Wanted::Layers(pixel) => self.layers_at(pixel, &wish.view, surfaces),
            _ => self.draw(wish, surfaces, clock, &mut frame),
        };
        Ok(LiveFrame { figures: serde_json::to_value(figures.map_err(|error| format!("{error:#}")))?, ..frame })
    }

    fn draw(&mut self, wish: &Wish, surfaces: &Surfaces, clock: Clock, frame: &mut LiveFrame) -> Result<LiveFigures> {
        let mut built = self.take(wish, surfaces)?;
        let (renderer, view) = (&mut built.renderer, &wish.view);
        if built.view.replace(view.clone()).as_ref() == Some(view) && wish.wanted == Wanted::AccumulatedPicture {
            renderer.accumulate();
        }
        let report;
        (report, frame.times) = renderer.draw_timed(clock, surfaces, view)?;
        let mut figures = LiveFigures::of(renderer, report, &built.shaders);
        if wish.wanted == Wanted::Times {
            let times = &mut figures.times_ms;
            times.push(frame.times.values().sum());
            while times.len() < TIMED_FRAMES && times.iter().sum::<f64>() < TIMED_MS {
                times.push(renderer.draw_timed(clock, surfaces, view)?.1.values().sum());
            }
        } else {
            let picture = renderer.read(view)?;
            frame.pixels =
                if wish.wanted == Wanted::Picture { picture.flattened() } else { picture.texels }.into_flattened();
        }
        self.built.push(built);
        Ok(figures)
    }

    fn take(&mut self, Wish { technique, saves, view, .. }: &Wish, surfaces: &Surfaces) -> Result<Built> {
        let of = (technique.clone(), *saves);
        let known = self.built.iter().position(|built| built.of == of).map(|place| self.built.remove(place));
        self.built.drain(..self.built.len().saturating_sub(KEPT));
        for built in self.built.iter_mut().rev().skip(KEPT_WHOLE - 1).filter(|built| built.view.is_some()) {
            built.view = None;
            // Its failure is not that of the technique wished for, and comes again when it is next drawn.
            let _ = built.renderer.shrink();
        }
        known.map_or_else(
            || {
                let mut compiler = Compiler::new(&self.gpu, self.files.clone());
                let renderer = Renderer::new(&mut compiler, &self.methods.settings(technique)?, surfaces.layout(view))?;
                compiler.finish().map(|()| Built { of, renderer, shaders: compiler.files_used(), view: None })
            },
            Ok,
        )
    }

    fn draw_exact(&mut self, wish: &Wish, surfaces: &Surfaces, frame: &mut LiveFrame) -> Result<LiveFigures> {
        let exact = match self.exact.take().filter(|(saves, _)| *saves == wish.saves) {
            Some((_, exact)) => exact,
            None => Exact::new(&self.gpu, &self.files, surfaces.layout(&wish.view))?,
        };
        let (picture, counts) = self.exact.insert((wish.saves, exact)).1.draw_verified(surfaces, &wish.view)?;
        frame.pixels = [picture.as_raw(), bytemuck::cast_slice(&counts.per_pixel)].concat();
        self.counts = Some(counts);
        Ok(LiveFigures::default())
    }

    fn layers_at(&self, pixel: UVec2, view: &View, surfaces: &Surfaces) -> Result<LiveFigures> {
        let counts = self.counts.as_ref().filter(|counts| counts.size == view.size);
        let ((_, exact), counts) = self.exact.as_ref().zip(counts).context("needs the exact picture")?;
        Ok(LiveFigures { layers: exact.layers_at(surfaces, view, counts, pixel)?, ..LiveFigures::default() })
    }
}
