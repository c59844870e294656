//! Keeps one frame at a time on the GPU, and shows only those that turn out complete.
//!
//! A frame's timers and status are read when its fence has passed, a window frame later, so nothing stalls and a
//! frame that overflowed its pool is never seen. A user's technique is drawn by a worker, and only counted here.

use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::timeline::Timeline;
use crate::app::remote::{Drawn, Remote, Venue};
use crate::app::subject::Selection;
use crate::experiments::{LiveFigures, Primer};
use crate::gpu::{
    Clock, Compiler, Format, Frame, Framebuffer, Gpu, Need, PassTimes, Rect, ShaderFiles, SubmittedFrame, Texture,
};
use crate::oit::{Census, DepthCounts, Display, FrameReport, Layout, Overlay, Renderer, Settings, View};

/// Reading the depth counts back is dear, so a moving camera gets them only this often.
const COUNTS_INTERVAL: Duration = Duration::from_millis(250);
/// After a longer frame of an unchanged view the GPU rests as long again, so that the controls stay usable.
const LONG_FRAME: Duration = Duration::from_millis(50);
/// How often a worker is asked for its frame, and after how long the wait is shown.
const WORKER_POLL: Duration = Duration::from_millis(1);
const LONG_WAIT: Duration = Duration::from_secs(1);

struct Pipeline {
    renderer: Renderer,
    census: Census,
    remote: Option<Remote>,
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
    Compiling(Box<Compiler>, Box<Pipeline>),
    /// The former pipeline is kept until the new one has drawn a frame.
    OnTrial(Option<Box<Pipeline>>),
}

/// The last complete frame.
pub struct Shown {
    pub view: View,
    pub settings: Settings,
    pub report: FrameReport,
    pub gpu_bytes: u64,
    /// How many it has accumulated, if it does that.
    pub frames: Option<u32>,
    overlay: Overlay,
}

pub struct Live {
    gpu: Gpu,
    clock: Clock,
    files: ShaderFiles,
    /// Of the shaders' folder, as last seen.
    saves: u32,
    venue: Option<Venue>,
    display: Option<Display>,
    pipeline: Option<Box<Pipeline>>,
    build: Option<Build>,
    /// The settings last built, whether or not that worked.
    attempted: Option<Settings>,
    in_flight: Option<(SubmittedFrame, View)>,
    /// The view that could not be drawn, which is not tried again.
    failed_view: Option<View>,
    rest_until: Instant,
    /// When the depth counts were read, and of which view.
    counts_read: Option<(Instant, View)>,
    pub last: Option<Shown>,
    pub counts: Option<DepthCounts>,
    pub timeline: Timeline,
    /// The window gets one frame to say so, since compiling the primer blocks.
    priming: bool,
    pub primed: bool,
    /// The largest local array run in this process: its bytes, and what had it.
    pub largest_array: Option<(u64, String)>,
    /// Those that the technique is made from.
    pub shaders: Vec<String>,
    pub error: Option<String>,
}

impl Live {
    pub fn new(gpu: &Gpu, clock: Clock, files: ShaderFiles) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            clock,
            saves: 0,
            files,
            venue: None,
            display: gpu.capabilities().has(Need::Gl33).then(|| Display::new(gpu)).transpose()?,
            pipeline: None,
            build: None,
            attempted: None,
            in_flight: None,
            failed_view: None,
            rest_until: Instant::now(),
            counts_read: None,
            last: None,
            counts: None,
            timeline: Timeline::default(),
            priming: false,
            primed: false,
            largest_array: None,
            shaders: Vec::new(),
            error: None,
        })
    }

    pub fn set_venue(&mut self, venue: Venue) {
        if self.venue.replace(venue.clone()).is_some_and(|former| Rc::ptr_eq(&former.surfaces, &venue.surfaces)) {
            return;
        }
        (self.in_flight, self.last, self.counts_read) = (None, None, None);
        self.forget_failed_view();
        self.pipeline.iter_mut().for_each(|pipeline| pipeline.counted = None);
        self.timeline = Timeline::default();
    }

    pub fn shown(&self) -> Option<(&Texture, &Framebuffer)> {
        self.display.as_ref()?.shown()
    }

    /// What the user is waiting for, if anything.
    pub fn activity(&self) -> Option<String> {
        if self.priming {
            return Some("Compiling and running the primer".into());
        }
        if let Some(waited) = self.waited().filter(|&waited| waited > LONG_WAIT) {
            return Some(format!("Waiting for the technique's worker ({} s)", waited.as_secs()));
        }
        match self.build.as_ref()? {
            Build::Announced => Some("Compiling shaders".into()),
            Build::Compiling(compiler, _) => {
                let (ready, all) = compiler.progress();
                Some(format!("Compiling shaders: {ready} of {all}"))
            }
            Build::OnTrial(_) => self.venue.as_ref().map(|_| "Drawing the first frame".into()),
        }
    }

    fn waited(&self) -> Option<Duration> {
        self.pipeline.as_ref()?.remote.as_ref()?.waited()
    }

    pub fn is_behind(&self, selection: &Selection) -> bool {
        let Some(view) = selection.view.as_ref().filter(|_| self.venue.is_some()) else { return false };
        let can_draw = self.pipeline.is_some() && self.failed_view.as_ref() != Some(view);
        let is_current =
            |shown: &Shown| shown.view == *view && shown.overlay == self.overlay(selection, &shown.settings);
        let is_counted = self.counts_read.as_ref().is_some_and(|(_, counted)| counted == view);
        self.build.is_some() || can_draw && !(self.last.as_ref().is_some_and(is_current) && is_counted)
    }

    /// Does what can be done without waiting. Gives the time after which it wants to be called again.
    pub fn advance(&mut self, selection: &mut Selection, paused: bool, saves: u32) -> Option<Duration> {
        if let Some((frame, view)) = self.in_flight.take_if(|(frame, _)| frame.is_done())
            && let Err(error) = self.collect(frame, &view, selection)
        {
            self.fail(&error, Some(view));
        }
        let remote = self.pipeline.as_mut().and_then(|pipeline| pipeline.remote.as_mut());
        if let Some(drawn) = remote.zip(self.venue.as_ref()).and_then(|(remote, venue)| remote.poll(venue))
            && let Err(error) = drawn.and_then(|drawn| self.receive(drawn, selection))
        {
            self.fail(&error, selection.view.clone());
        }
        if self.in_flight.is_some() {
            return Some(Duration::ZERO);
        }
        if let Err(error) = self.rebuild(selection, saves) {
            self.fail(&error, None);
        }
        let wants_primer = selection.primer && !self.primed;
        let was_announced = std::mem::replace(&mut self.priming, wants_primer);
        if wants_primer && was_announced {
            if let Err(error) = self.prime(selection.primer_length) {
                selection.primer = false;
                self.error = Some(format!("{error:#}"));
            }
            self.priming = false;
        }
        if self.priming || matches!(self.build, Some(Build::Announced | Build::Compiling(..))) {
            return Some(Duration::ZERO);
        }
        let view = selection.view.as_ref().filter(|&view| self.failed_view.as_ref() != Some(view))?;
        if self.waited().is_none() && !self.is_behind(selection) && (paused || Instant::now() < self.rest_until) {
            return (!paused).then(|| self.rest_until.saturating_duration_since(Instant::now()));
        }
        if let Err(error) = self.submit(view) {
            self.fail(&error, Some(view.clone()));
        }
        self.in_flight.is_some().then_some(Duration::ZERO).or(self.waited().map(|_| WORKER_POLL))
    }

    /// Goes back to the last good pipeline if a new one is at fault.
    fn fail(&mut self, error: &anyhow::Error, view: Option<View>) {
        self.error = Some(format!("{error:#}"));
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

    fn layout(&self, view: Option<&View>) -> Layout {
        self.venue.as_ref().zip(view).map(|(venue, view)| venue.surfaces.layout(view)).unwrap_or_default()
    }

    fn rebuild(&mut self, selection: &Selection, saves: u32) -> Result<()> {
        let (saved, wanted) = (std::mem::replace(&mut self.saves, saves) != saves, &selection.settings);
        // A file that could not be read is reported elsewhere, and changes nothing here.
        let is_unread = wanted.method.is_users() && wanted.method.file.is_none();
        let Some(wanted) = (if is_unread { self.attempted.clone() } else { Some(wanted.clone()) }) else {
            return Ok(());
        };
        if saved || self.attempted.as_ref() != Some(&wanted) {
            if let Some(Build::OnTrial(former)) = self.build.replace(Build::Announced) {
                self.pipeline = former;
            }
            self.attempted = Some(wanted);
            return Ok(());
        }
        self.build = match self.build.take() {
            Some(Build::Announced) => {
                let mut compiler = Compiler::new(&self.gpu, self.files.clone());
                let remote = wanted.method.is_users().then(Remote::default);
                let renderer = match remote {
                    Some(_) => Renderer::without_technique(&mut compiler, &wanted),
                    None => Renderer::new(&mut compiler, &wanted, self.layout(selection.view.as_ref())),
                };
                self.shaders = compiler.files_used();
                let pipeline =
                    Pipeline { renderer: renderer?, census: Census::new(&mut compiler)?, remote, counted: None };
                Some(Build::Compiling(Box::new(compiler), Box::new(pipeline)))
            }
            Some(Build::Compiling(compiler, pipeline)) if matches!(compiler.progress(), (ready, all) if ready == all) =>
            {
                compiler.finish()?;
                self.failed_view = None;
                Some(Build::OnTrial(self.pipeline.replace(pipeline)))
            }
            unchanged => unchanged,
        };
        Ok(())
    }

    fn prime(&mut self, length: u32) -> Result<()> {
        Primer::on(length).apply(&mut Compiler::new(&self.gpu, self.files.clone()))?;
        self.primed = true;
        self.note_array(u64::from(length) * 16, format!("vec4[{length}], the primer"));
        self.timeline.mark("primer");
        Ok(())
    }

    fn note_array(&mut self, bytes: u64, owner: String) {
        if self.largest_array.as_ref().is_none_or(|(largest, _)| bytes > *largest) {
            self.largest_array = Some((bytes, owner));
        }
    }

    fn submit(&mut self, view: &View) -> Result<()> {
        let (Some(pipeline), Some(venue)) = (&mut self.pipeline, &self.venue) else { return Ok(()) };
        if let Some(remote) = &mut pipeline.remote {
            remote.request(venue, pipeline.renderer.settings(), view);
            return Ok(());
        }
        let mut frame = Frame::timed(&self.gpu, self.clock);
        pipeline.draw(&mut frame, venue, view)?;
        self.in_flight = Some((frame.submit()?, view.clone()));
        Ok(())
    }

    fn receive(&mut self, Drawn { view, frame, figures }: Drawn, selection: &Selection) -> Result<()> {
        let (Some(pipeline), Some(venue)) = (&mut self.pipeline, &self.venue) else { return Ok(()) };
        if pipeline.counted.as_ref() != Some(&view) {
            Frame::once(&self.gpu, |own| pipeline.draw(own, venue, &view))?;
        }
        pipeline.renderer.picture()?.write(Rect::whole(view.size), Format::Rgba8.transfer(), &frame.pixels)?;
        // Otherwise the worker's next frame would be timed while the GPU does this.
        self.show(&view, frame.times, figures, selection).map(|()| self.gpu.finish())
    }

    fn collect(&mut self, frame: SubmittedFrame, view: &View, selection: &Selection) -> Result<()> {
        let (times, Some(pipeline)) = (frame.times()?, &mut self.pipeline) else { return Ok(()) };
        let Some(report) = pipeline.renderer.collect(&times)? else { return Ok(()) };
        let figures = LiveFigures { report, gpu_bytes: pipeline.renderer.gpu_bytes() };
        self.show(view, times, figures, selection)
    }

    /// The renderer has the complete picture of this view.
    fn show(&mut self, view: &View, times: PassTimes, figures: LiveFigures, selection: &Selection) -> Result<()> {
        let (LiveFigures { report, gpu_bytes }, Some(pipeline)) = (figures, &self.pipeline) else { return Ok(()) };
        let settings = pipeline.renderer.settings().clone();
        let frames = pipeline.renderer.accumulated_frames();
        let view_moved = self.last.as_ref().is_none_or(|shown| shown.view != *view);
        let is_due = |(at, read): &(Instant, View)| read != view && (!view_moved || at.elapsed() >= COUNTS_INTERVAL);
        if self.counts_read.as_ref().is_none_or(is_due) {
            self.counts = Some(pipeline.census.read()?);
            self.counts_read = Some((Instant::now(), view.clone()));
        }
        let overlay = self.overlay(selection, &settings);
        if let (Some(display), Some(pipeline)) = (&mut self.display, &self.pipeline) {
            display.update(pipeline.renderer.picture()?, &pipeline.census, overlay)?;
        }

        let took = Duration::from_secs_f64(times.values().sum::<f64>() / 1e3);
        self.rest_until = Instant::now() + if took > LONG_FRAME { took } else { Duration::ZERO };
        if self.build.take_if(|build| matches!(build, Build::OnTrial(_))).is_some() {
            // This frame's time includes the last of the compiling, so it stays off the plot.
            self.adopted(&settings, view);
        } else {
            self.timeline.push(times, settings.method.colour, view_moved);
        }
        self.forget_failed_view();
        self.last = Some(Shown { view: view.clone(), settings, report, gpu_bytes, frames, overlay });
        Ok(())
    }

    fn adopted(&mut self, settings: &Settings, view: &View) {
        self.error = None;
        // Edited shaders may count differently.
        self.counts_read = None;
        match &self.last {
            Some(shown) if shown.settings.params() == settings.params() => self.timeline.mark("reload"),
            Some(shown) if shown.settings.method.name == settings.method.name => self.timeline.mark("settings"),
            Some(_) => self.timeline.mark(settings.method.short_name()),
            None => {}
        }
        self.note_array_of(settings, Some(view));
    }

    pub fn note_array_of(&mut self, settings: &Settings, view: Option<&View>) {
        if let Some(length) = settings.array_length() {
            let bytes = self.layout(view).bytes();
            self.note_array(
                u64::from(length) * bytes,
                format!("uvec{}[{length}], {}", bytes / 4, settings.method.name),
            );
        }
    }

    fn overlay(&self, selection: &Selection, settings: &Settings) -> Overlay {
        Overlay {
            heat_top: self.counts.as_ref().filter(|_| selection.heat_map).map(DepthCounts::deepest),
            mark_above: settings.array_length().filter(|_| selection.mark_truncated),
        }
    }
}
