//! Draws, times and judges every technique on one view, a step in each of the window's frames.
//!
//! A and B follow the camera. Once it rests, the exact picture is drawn and verified, and then the others in turn. Nothing is timed
//! while another thread works out errors.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use glam::UVec2;
use image::RgbImage;

use super::entry::{DIFFERENCE_GAIN, Entry};
use crate::app::remote::Venue;
use crate::app::task::Task;
use crate::gpu::{Clock, Gpu, ShaderFiles};
use crate::oit::{DepthCounts, Exact, Fidelity, Methods, PixelLayer, Settings, Surfaces, View, difference};

const REST: Duration = Duration::from_millis(250);
/// A technique that would hold the window up for longer than this is drawn only as A or B.
const LONGEST_UNASKED_MS: f64 = 3000.0;

/// The errors of one picture, being worked out.
type Judging = (Arc<RgbImage>, Task<(Fidelity, RgbImage)>);

pub struct Comparison {
    gpu: Gpu,
    clock: Clock,
    files: ShaderFiles,
    /// Of the shaders' folder, as last seen.
    saves: u32,
    seen: Option<(Rc<Surfaces>, View)>,
    moved_at: Instant,
    exact_renderer: Option<Exact>,
    judging: Option<Judging>,
    is_busy: bool,
    /// Every method with its default settings, and then A and B if theirs differ.
    pub entries: Vec<Entry>,
    /// The places of A and B.
    pub pair: [usize; 2],
    pub exact: Option<Result<(Arc<RgbImage>, DepthCounts), String>>,
    clicked: Option<UVec2>,
    /// A pixel from the top left, and its fragments.
    pub inspected: Option<(UVec2, Result<Vec<PixelLayer>, String>)>,
}

impl Comparison {
    pub fn new(gpu: &Gpu, clock: Clock, files: ShaderFiles) -> Self {
        let usual = |method| Entry::new(&Settings::of(method));
        Self {
            gpu: gpu.clone(),
            clock,
            saves: 0,
            files,
            seen: None,
            moved_at: Instant::now(),
            exact_renderer: None,
            judging: None,
            is_busy: false,
            entries: Methods::built_in().iter().map(usual).collect(),
            pair: [0; 2],
            exact: None,
            clicked: None,
            inspected: None,
        }
    }

    pub fn enter(&mut self, pair: [&Settings; 2]) {
        let former = self.pair.map(|place| self.entries[place].settings.clone());
        if pair == former.each_ref() {
            return;
        }
        self.entries
            .extract_if(Methods::built_in().iter().len().., |entry| !pair.contains(&&entry.settings))
            .for_each(drop);
        self.pair = pair.map(|settings| {
            self.entries.iter().position(|entry| entry.settings == *settings).unwrap_or_else(|| {
                self.entries.push(Entry::new(settings));
                self.entries.len() - 1
            })
        });
        // What was put off, or lacked memory, gets another try. What has left the pair gives its memory back.
        self.pair.into_iter().for_each(|place| self.entries[place].failure = None);
        for entry in
            self.entries.iter_mut().filter(|entry| former.contains(&entry.settings) && !pair.contains(&&entry.settings))
        {
            *entry = Entry::new(&entry.settings);
        }
    }

    pub fn inspect(&mut self, pixel: UVec2) {
        (self.clicked, self.inspected) = (Some(pixel), None);
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    /// Why a user's technique, as A or B, could not be drawn.
    pub fn users_fault(&self) -> Option<&str> {
        let pair = self.pair.iter().map(|&place| &self.entries[place]);
        pair.filter(|entry| entry.settings.method.is_users()).find_map(|entry| entry.failure.as_deref())
    }

    pub fn advance(&mut self, venue: &Venue, view: &View, saves: u32) {
        let (surfaces, is_edited) = (&venue.surfaces, std::mem::replace(&mut self.saves, saves) != saves);
        let is_same_scene = self.seen.as_ref().is_some_and(|(seen, _)| Rc::ptr_eq(seen, surfaces));
        if is_edited {
            self.entries.iter_mut().for_each(|entry| *entry = Entry::new(&entry.settings));
            self.exact_renderer = None;
        }
        if !is_same_scene {
            self.entries.iter_mut().for_each(|entry| entry.shot = None);
            self.clicked = None;
        }
        if is_edited || !is_same_scene || self.seen.as_ref().is_some_and(|(_, seen)| seen != view) {
            self.entries.iter_mut().for_each(Entry::outdate);
            (self.seen, self.moved_at) = (Some((Rc::clone(surfaces), view.clone())), Instant::now());
            (self.exact, self.inspected) = (None, None);
        }
        self.is_busy = self.step(venue, view);
    }

    /// Gives whether there was anything to do.
    fn step(&mut self, venue: &Venue, view: &View) -> bool {
        let surfaces = &venue.surfaces;
        if self.pair.iter().any(|&place| self.entries[place].needs_drawing()) {
            // B is usually the simpler, so its first picture does not wait for A's shaders.
            let second = &self.entries[self.pair[1]];
            let goes_alone = second.shot.is_none() && second.needs_drawing() && !second.settings.method.is_users();
            self.pair.into_iter().skip(goes_alone.into()).for_each(|place| self.draw(place, venue, view));
            self.moved_at = Instant::now();
            return true;
        }
        if self.moved_at.elapsed() < REST {
            return true;
        }
        if self.exact.is_none() {
            self.exact = Some(self.draw_exact(surfaces, view).map_err(|error| format!("{error:#}")));
            return true;
        }
        if let (Some(Ok((_, counts))), Some(exact), None) = (&self.exact, &self.exact_renderer, &self.inspected) {
            let pixel =
                self.clicked.filter(|pixel| pixel.cmplt(view.size).all()).unwrap_or_else(|| deepest_pixel(counts));
            self.inspected = Some((
                pixel,
                exact
                    .layers_at(surfaces, view, counts, pixel)
                    .map_err(|error| format!("Reading fragments back {error:#}")),
            ));
            return true;
        }
        self.collect_errors();
        if self.judging.is_some() {
            return true;
        }
        self.pair.into_iter().chain(0..self.entries.len()).any(|place| self.work_on(place, venue, view))
    }

    fn draw_exact(&mut self, surfaces: &Surfaces, view: &View) -> Result<(Arc<RgbImage>, DepthCounts)> {
        let renderer =
            self.exact_renderer.take().map_or_else(|| Exact::new(&self.gpu, &self.files, surfaces.layout(view)), Ok)?;
        let (picture, counts) = self.exact_renderer.insert(renderer).draw_verified(surfaces, view)?;
        Ok((Arc::new(picture), counts))
    }

    fn draw(&mut self, place: usize, venue: &Venue, view: &View) {
        let entry = &mut self.entries[place];
        if entry.needs_drawing()
            && let Err(error) = entry.draw(&self.gpu, &self.files, venue, view)
        {
            entry.fail(error.root_cause().to_string());
        }
    }

    fn work_on(&mut self, place: usize, venue: &Venue, view: &View) -> bool {
        let is_too_slow =
            self.entries[place].settings.method.draws_scene_for_each_layer && self.peeling_ms() > LONGEST_UNASKED_MS;
        let entry = &mut self.entries[place];
        if entry.needs_drawing() && is_too_slow {
            entry.fail("too slow here to draw unasked; choose it as A or B".into());
        } else if entry.needs_drawing() {
            self.draw(place, venue, view);
        } else if entry.needs_timing() {
            let timed = entry.time(&self.gpu, self.clock, venue, view);
            let is_done = !entry.needs_timing() && !self.pair.contains(&place);
            if let Err(error) = timed.and_then(|()| if is_done { entry.shrink(&venue.surfaces, view) } else { Ok(()) })
            {
                entry.fail(format!("{error:#}"));
            }
        } else if let (Some(shot), Some(Ok((exact, counts)))) =
            (entry.current().filter(|shot| shot.errors.is_none()), &self.exact)
        {
            let (picture, exact, covered) = (Arc::clone(&shot.picture), Arc::clone(exact), counts.covered());
            let judge =
                move || Ok((Fidelity::of(&picture, &exact, &covered)?, difference(&picture, &exact, DIFFERENCE_GAIN)));
            self.judging = Some((Arc::clone(&shot.picture), Task::start(judge)));
        } else {
            return false;
        }
        true
    }

    /// A guess: the scene is drawn once a layer, each time in about half the fastest frame so far.
    fn peeling_ms(&self) -> f64 {
        let Some(Ok((_, counts))) = &self.exact else { return 0.0 };
        self.entries.iter().filter_map(Entry::ms).reduce(f64::min).unwrap_or(0.0) / 2.0 * f64::from(counts.deepest())
    }

    fn collect_errors(&mut self) {
        let Some((picture, task)) = self.judging.take_if(|(_, task)| task.is_finished()) else { return };
        // If the camera has moved since, no entry has that picture as its current one.
        let has_it = |entry: &&mut Entry| entry.current().is_some_and(|shot| Arc::ptr_eq(&shot.picture, &picture));
        match (self.entries.iter_mut().find(has_it), task.outcome()) {
            (Some(Entry { shot: Some(shot), .. }), Ok(errors)) => shot.errors = Some(errors),
            (Some(entry), Err(error)) => entry.fail(format!("{error:#}")),
            _ => {}
        }
    }
}

/// Of the deepest pixels, the one nearest the middle.
fn deepest_pixel(counts: &DepthCounts) -> UVec2 {
    let (size, deepest) = (counts.size, counts.deepest());
    let pixels = (0..).zip(&counts.per_pixel).filter(|&(_, &count)| count == deepest);
    let pixels = pixels.map(|(index, _)| UVec2::new(index % size.x, size.y - 1 - index / size.x));
    pixels.min_by_key(|pixel| pixel.manhattan_distance(size / 2)).unwrap_or_default()
}
