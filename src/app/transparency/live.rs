//! Keeps one frame at a time on the GPU, and shows only those that turn out complete.
//!
//! A frame's timers and status are read when its fence has passed, a window frame later, so nothing stalls and a
//! frame that overflowed its pool is never seen. What might hold the window up is drawn by a worker, and only counted here.

use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::antialiasing::Antialiasing;
use super::timeline::Timeline;
use crate::app::remote::{Order, Remote, Venue};
use crate::app::subject::Selection;
use crate::experiments::{LiveFigures, Wanted};
use crate::gpu::{
    Clock, Compiler, Format, Frame, Framebuffer, Gpu, Need, PassTimes, Rect, ShaderFiles, SubmittedFrame, Texture,
};
use crate::measure::LiveFrame;
use crate::oit::{Census, DepthCounts, Display, Layout, Overlay, Picture, Renderer, Settings, View};

/// Reading the depth counts back is dear, so a moving camera gets them only this often.
const COUNTS_INTERVAL: Duration = Duration::from_millis(250);
/// After a longer frame here, a worker draws.
const LONG_FRAME_MS: f64 = 40.0;
/// And after longer compiling. NVIDIA 580 calls a new program ready, and can still take 650 ms when it is first used.
const LONG_COMPILING: Duration = Duration::from_millis(40);

/// What a pipeline is built for.
#[derive(Clone, PartialEq)]
struct Purpose {
    settings: Settings,
    primer_length: Option<u32>,
    saves: u32,
    layout: Layout,
    is_remote: bool,
}

struct Pipeline {
    purpose: Purpose,
    /// Without its technique, if a worker draws.
    renderer: Renderer,
    shaders: Vec<String>,
    census: Census,
    /// For a user's technique. The built-in ones share a worker.
    own_remote: Remote,
    /// The view that the census holds.
    counted: Option<View>,
}

impl Pipeline {
    fn draw(&mut self, frame: &mut Frame, venue: &Venue, view: &View) -> Result<()> {
        if self.counted.as_ref() == Some(view) {
            self.renderer.accumulate();
        }
        self.renderer.draw(frame, &venue.surfaces, view)?;
        if self.counted.as_ref() != Some(view) {
            self.renderer.count(frame, &mut self.census, &venue.surfaces, view)?;
            self.counted = Some(view.clone());
        }
        Ok(())
    }
}

enum Build {
    /// The window gets one frame to say so, since a driver may block while it compiles.
    Announced,
    Compiling(Box<Compiler>, Box<Pipeline>, Instant),
    /// The former pipeline is kept until the new one has drawn a frame.
    OnTrial(Option<Box<Pipeline>>),
}

/// The last complete frame.
pub struct Shown {
    pub view: View,
    pub settings: Settings,
    pub primer_length: Option<u32>,
    pub figures: LiveFigures,
    saves: u32,
    overlay: Overlay,
}

pub struct Live {
    gpu: Gpu,
    clock: Clock,
    files: ShaderFiles,
    remote: Remote,
    venue: Option<Venue>,
    display: Option<Display>,
    pipeline: Option<Box<Pipeline>>,
    build: Option<Build>,
    /// What was last built, whether or not that worked.
    attempted: Option<Purpose>,
    /// The settings that have had a long frame here, on this scene.
    slow: Vec<Settings>,
    /// Those that the driver's cache lacked.
    slow_to_compile: Vec<Settings>,
    /// Kept until the window closes. NVIDIA 580 finishes a program in order to delete it, which has taken 770 ms.
    abandoned: Vec<Compiler>,
    antialiasing: Antialiasing,
    in_flight: Option<(SubmittedFrame, View)>,
    /// The view that could not be drawn, which is not tried again.
    failed_view: Option<View>,
    /// When the depth counts were read, and of which view.
    counts_read: Option<(Instant, View)>,
    pub last: Option<Shown>,
    pub counts: Option<DepthCounts>,
    pub timeline: Timeline,
    pub error: Option<String>,
}

impl Live {
    pub fn new(gpu: &Gpu, clock: Clock, files: ShaderFiles) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            clock,
            remote: Remote::default(),
            slow: Vec::new(),
            slow_to_compile: Vec::new(),
            abandoned: Vec::new(),
            antialiasing: Antialiasing::default(),
            files,
            venue: None,
            display: gpu.capabilities().has(Need::Gl33).then(|| Display::new(gpu)).transpose()?,
            pipeline: None,
            build: None,
            attempted: None,
            in_flight: None,
            failed_view: None,
            counts_read: None,
            last: None,
            counts: None,
            timeline: Timeline::default(),
            error: None,
        })
    }

    pub fn set_venue(&mut self, venue: Venue) {
        if self.venue.replace(venue.clone()).is_some_and(|former| Rc::ptr_eq(&former.surfaces, &venue.surfaces)) {
            return;
        }
        (self.in_flight, self.last, self.counts_read) = (None, None, None);
        (self.slow, self.antialiasing) = Default::default();
        self.forget_failed_view();
        self.pipeline.iter_mut().for_each(|pipeline| pipeline.counted = None);
        self.timeline = Timeline::default();
    }

    pub fn shown(&self) -> Option<(&Texture, &Framebuffer)> {
        self.display.as_ref()?.shown()
    }

    /// As it is shown, but with its alpha in place of the chequerboard.
    pub fn png(&self) -> Result<Vec<u8>> {
        let (shown, last) = self.shown().zip(self.last.as_ref()).context("there is no picture yet")?;
        match self.pipeline.as_ref().filter(|_| last.overlay.is_clear && last.overlay.heat_top.is_none()) {
            Some(pipeline) => Picture::read(pipeline.renderer.picture()?, &last.view)?.png(),
            None => crate::files::png(&shown.0.read_image()?),
        }
    }

    /// The view with the samples that it is to have.
    fn view_of(&self, Selection { view, settings, .. }: &Selection) -> Option<View> {
        let mut view = view.clone()?;
        view.conditions.msaa = view.conditions.msaa.or(self.antialiasing.samples(settings, self.gpu.capabilities()));
        Some(view)
    }

    /// What the user is waiting for, if anything.
    pub fn activity(&self) -> Option<String> {
        if let Some(activity) = self.remote().activity() {
            return Some(activity);
        }
        match self.build.as_ref()? {
            Build::Announced => Some("Compiling shaders".into()),
            Build::Compiling(compiler, ..) => {
                let (ready, all) = compiler.progress();
                Some(format!("Compiling shaders: {ready} of {all}"))
            }
            Build::OnTrial(_) => self.venue.as_ref().map(|_| "Drawing the first frame".into()),
        }
    }

    fn remote(&self) -> &Remote {
        let own = self.pipeline.as_ref().filter(|pipeline| pipeline.purpose.settings.method.is_users());
        own.map_or(&self.remote, |pipeline| &pipeline.own_remote)
    }

    fn remote_mut(&mut self) -> &mut Remote {
        let own = self.pipeline.as_mut().filter(|pipeline| pipeline.purpose.settings.method.is_users());
        own.map_or(&mut self.remote, |pipeline| &mut pipeline.own_remote)
    }

    /// In the process that draws: its bytes, and what had it.
    pub fn largest_array(&self) -> Option<&(u64, String)> {
        self.remote().largest_array.as_ref().filter(|_| self.pipeline.as_ref().is_some_and(|own| own.purpose.is_remote))
    }

    /// Those of vitro's own that the technique is made from.
    pub fn shaders(&self) -> &[String] {
        self.last.as_ref().map_or(&[], |shown| &shown.figures.shaders)
    }

    pub fn rest(&mut self) {
        self.remote.rest();
        self.remote_mut().rest();
    }

    pub fn is_behind(&self, selection: &Selection) -> bool {
        let Some(view) = &self.view_of(selection).filter(|_| self.venue.is_some()) else { return false };
        let can_draw = self.pipeline.is_some() && self.failed_view.as_ref() != Some(view);
        let is_current =
            |shown: &Shown| shown.view == *view && shown.overlay == self.overlay(selection, &shown.settings, view);
        let is_counted = self.counts_read.as_ref().is_some_and(|(_, counted)| counted == view);
        self.build.is_some() || can_draw && !(self.last.as_ref().is_some_and(is_current) && is_counted)
    }

    /// Does what can be done without waiting. Gives the time after which it wants to be called again.
    pub fn advance(&mut self, selection: &Selection, paused: bool, saves: u32) -> Option<Duration> {
        if let Some((frame, view)) = self.in_flight.take_if(|(frame, _)| frame.is_done())
            && let Err(error) = self.collect(frame, &view, selection)
        {
            self.fail(&error, selection, Some(view));
        }
        let mut answers = Vec::new();
        if let Some(venue) = self.venue.clone() {
            let purpose = self.pipeline.as_ref().map(|pipeline| pipeline.purpose.clone());
            let is_wanted = |order: &Order| {
                purpose
                    .as_ref()
                    .is_some_and(|own| own.is_remote && (&own.settings, own.saves) == (&order.settings, order.saves))
            };
            self.remote.give_up_unless(is_wanted);
            answers.extend(
                self.remote
                    .poll(&venue)
                    .into_iter()
                    .chain(self.remote_mut().poll(&venue))
                    .filter(|(order, _)| is_wanted(order)),
            );
        }
        for (Order { view, .. }, drawn) in answers {
            if let Err(error) = drawn.and_then(|drawn| self.receive(&view, drawn, selection)) {
                self.fail(&error, selection, Some(view));
            }
        }
        if self.in_flight.is_some() {
            return Some(Duration::ZERO);
        }
        if let Err(error) = self.rebuild(selection, saves) {
            self.fail(&error, selection, None);
        }
        if matches!(self.build, Some(Build::Announced | Build::Compiling(..))) {
            return Some(Duration::ZERO);
        }
        // Two processes must not draw at once.
        if let Some(patience) = self.remote.patience().or(self.remote().patience()) {
            return Some(patience);
        }
        let view = &self.view_of(selection).filter(|view| self.failed_view.as_ref() != Some(view))?;
        if paused && !self.is_behind(selection) {
            return None;
        }
        if let Err(error) = self.submit(view) {
            self.fail(&error, selection, Some(view.clone()));
        }
        self.in_flight.is_some().then_some(Duration::ZERO).or(self.remote().patience())
    }

    /// Goes back to the last good pipeline if a new one is at fault.
    fn fail(&mut self, error: &anyhow::Error, selection: &Selection, view: Option<View>) {
        // The samples that nobody asked for may be the cause.
        match self.view_of(selection) == selection.view {
            true => self.error = Some(format!("{error:#}")),
            false => self.antialiasing.give_up(&selection.settings),
        }
        match self.build.take() {
            Some(Build::OnTrial(former)) => self.pipeline = former,
            _ => self.failed_view = view,
        }
    }

    fn forget_failed_view(&mut self) {
        if self.failed_view.take().is_some() {
            self.error = None;
        }
    }

    /// Local arrays and the primer change the process that runs them, and peeling can take seconds.
    fn purpose(&self, settings: Settings, selection: &Selection, saves: u32) -> Purpose {
        let (method, primer_length) = (&settings.method, selection.primer.then_some(selection.primer_length));
        let was_slow = self.slow.contains(&settings) || self.slow_to_compile.contains(&settings);
        let may_be_slow = method.draws_scene_for_each_layer || settings.array_length().is_some() || was_slow;
        // A unit test's program cannot be a worker.
        let is_remote = method.is_users() || primer_length.is_some() || may_be_slow && !cfg!(test);
        let layout = self.venue.as_ref().zip(self.view_of(selection)).map(|(venue, view)| venue.surfaces.layout(&view));
        Purpose { settings, primer_length, saves, layout: layout.unwrap_or_default(), is_remote }
    }

    fn rebuild(&mut self, selection: &Selection, saves: u32) -> Result<()> {
        let is_ready = |compiler: &Compiler| matches!(compiler.progress(), (ready, all) if ready == all);
        // A file that could not be read is reported elsewhere, and changes nothing here.
        let is_read = |own: &Settings| !own.method.is_users() || own.method.file.is_some();
        let former = self.attempted.as_ref().map(|own| own.settings.clone());
        let settings = Some(selection.settings.clone()).filter(is_read).or(former);
        let Some(settings) = settings.filter(|_| self.venue.is_some()) else { return Ok(()) };
        let wanted = self.purpose(settings, selection, saves);
        if self.attempted.as_ref() != Some(&wanted) {
            match self.build.replace(Build::Announced) {
                Some(Build::OnTrial(former)) => self.pipeline = former,
                Some(Build::Compiling(compiler, ..)) => self.abandoned.push(*compiler),
                _ => {}
            }
            self.attempted = Some(wanted);
            return Ok(());
        }
        self.build = match self.build.take() {
            Some(Build::Announced) => {
                let mut compiler = Compiler::new(&self.gpu, self.files.clone());
                let build = if wanted.is_remote { Renderer::without_technique } else { Renderer::new };
                let renderer = build(&mut compiler, &wanted.settings, wanted.layout)?;
                let (shaders, census) = (compiler.files_used(), Census::new(&mut compiler, wanted.layout)?);
                let pipeline = Pipeline {
                    purpose: wanted,
                    renderer,
                    shaders,
                    census,
                    own_remote: Remote::default(),
                    counted: None,
                };
                Some(Build::Compiling(Box::new(compiler), Box::new(pipeline), Instant::now()))
            }
            Some(Build::Compiling(compiler, pipeline, _)) if is_ready(&compiler) => {
                compiler.finish()?;
                self.failed_view = None;
                Some(Build::OnTrial(self.pipeline.replace(pipeline)))
            }
            Some(Build::Compiling(compiler, pipeline, started)) => {
                if started.elapsed() > LONG_COMPILING && !wanted.is_remote {
                    self.slow_to_compile.push(wanted.settings);
                }
                Some(Build::Compiling(compiler, pipeline, started))
            }
            unchanged => unchanged,
        };
        Ok(())
    }

    fn submit(&mut self, view: &View) -> Result<()> {
        let (Some(pipeline), Some(venue)) = (&mut self.pipeline, &self.venue) else { return Ok(()) };
        if let Purpose { is_remote: true, settings, saves, .. } = pipeline.purpose.clone() {
            let (venue, order) =
                (venue.clone(), Order { wanted: Wanted::AccumulatedPicture, settings, saves, view: view.clone() });
            self.remote_mut().request(&venue, vec![order]);
            return Ok(());
        }
        let mut frame = Frame::timed(&self.gpu, self.clock);
        pipeline.draw(&mut frame, venue, view)?;
        self.in_flight = Some((frame.submit()?, view.clone()));
        Ok(())
    }

    fn receive(
        &mut self,
        view: &View,
        (frame, figures): (LiveFrame, LiveFigures),
        selection: &Selection,
    ) -> Result<()> {
        let (Some(pipeline), Some(venue)) = (&mut self.pipeline, &self.venue) else { return Ok(()) };
        if pipeline.counted.as_ref() != Some(view) {
            Frame::once(&self.gpu, |own| pipeline.draw(own, venue, view))?;
        }
        pipeline.renderer.picture()?.write(Rect::whole(view.size), Format::Rgba8.transfer(), &frame.pixels)?;
        // Otherwise the worker's next frame would be timed while the GPU does this.
        self.show(view, frame.times, figures, selection).map(|()| self.gpu.finish())
    }

    fn collect(&mut self, frame: SubmittedFrame, view: &View, selection: &Selection) -> Result<()> {
        let (times, Some(pipeline)) = (frame.times()?, &mut self.pipeline) else { return Ok(()) };
        let Some(report) = pipeline.renderer.collect(&times)? else { return Ok(()) };
        let figures = LiveFigures::of(&pipeline.renderer, report, &pipeline.shaders);
        // Samples that nobody asked for are given up first.
        let has_own_samples = selection.view.as_ref().is_some_and(|own| own.conditions != view.conditions);
        let longest_ms = if has_own_samples { 2.0 * LONG_FRAME_MS } else { LONG_FRAME_MS };
        // A first frame may hold the last of the compiling.
        if self.build.is_none()
            && times.values().sum::<f64>() > longest_ms
            && !self.slow.contains(&pipeline.purpose.settings)
        {
            self.slow.push(pipeline.purpose.settings.clone());
        }
        self.show(view, times, figures, selection)
    }

    /// The renderer has the complete picture of this view.
    fn show(&mut self, view: &View, times: PassTimes, figures: LiveFigures, selection: &Selection) -> Result<()> {
        let Some(pipeline) = &self.pipeline else { return Ok(()) };
        let Purpose { settings, primer_length, saves, .. } = pipeline.purpose.clone();
        let view_moved = self.last.as_ref().is_none_or(|shown| shown.view != *view);
        let is_due = |(at, read): &(Instant, View)| read != view && (!view_moved || at.elapsed() >= COUNTS_INTERVAL);
        if self.counts_read.as_ref().is_none_or(is_due) {
            self.counts = Some(pipeline.census.read()?);
            self.counts_read = Some((Instant::now(), view.clone()));
        }
        let overlay = self.overlay(selection, &settings, view);
        if let (Some(display), Some(pipeline)) = (&mut self.display, &self.pipeline) {
            display.update(pipeline.renderer.picture()?, &pipeline.census, overlay)?;
        }

        let shown = Shown { view: view.clone(), settings, primer_length, figures, saves, overlay };
        if self.build.take_if(|build| matches!(build, Build::OnTrial(_))).is_some() {
            // This frame's time includes the last of the compiling, so it stays off the plot.
            self.adopted(&shown);
        } else {
            if view.conditions.samples() > 1 {
                self.antialiasing.note_time(&shown.settings, times.values().sum());
            }
            self.timeline.push(times, shown.settings.method.colour, view_moved);
        }
        self.forget_failed_view();
        self.last = Some(shown);
        Ok(())
    }

    fn adopted(&mut self, new: &Shown) {
        self.error = None;
        // Edited shaders may count differently.
        self.counts_read = None;
        let Some(old) = &self.last else { return };
        let method = &new.settings.method;
        match () {
            () if old.settings.method.name != method.name => self.timeline.mark(method.short_name()),
            () if old.settings.params() != new.settings.params() => self.timeline.mark("settings"),
            () if old.view.conditions != new.view.conditions => self.timeline.mark("conditions"),
            () if old.saves != new.saves || old.settings != new.settings => self.timeline.mark("reload"),
            () if old.primer_length == new.primer_length => {}
            () => self.timeline.mark(if new.primer_length.is_some() { "primer" } else { "no primer" }),
        }
    }

    fn overlay(&self, selection: &Selection, settings: &Settings, view: &View) -> Overlay {
        Overlay {
            heat_top: self.counts.as_ref().filter(|_| selection.heat_map).map(DepthCounts::deepest),
            mark_above: settings.array_length().filter(|_| selection.mark_truncated),
            is_clear: view.conditions.is_clear(),
        }
    }
}
