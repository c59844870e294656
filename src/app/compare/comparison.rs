//! Draws, times and judges every technique on one view. Workers do the drawing, one order at a time.
//!
//! A and B follow the camera. Once it rests, the exact picture is drawn and verified, and then the others in turn. Nothing is timed
//! while another thread works out errors.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use glam::UVec2;
use image::RgbImage;

use super::entry::{DIFFERENCE_GAIN, Entry};
use crate::app::remote::{Order, Remote, Venue};
use crate::app::task::Task;
use crate::experiments::Wanted;
use crate::measure::LiveFrame;
use crate::oit::{DepthCounts, Fidelity, Methods, PixelLayer, Settings, Surfaces, View, difference};

const REST: Duration = Duration::from_millis(250);
/// A technique that would keep the worker for longer than this is drawn only as A or B.
const LONGEST_UNASKED_MS: f64 = 3000.0;

/// The errors of one picture, being worked out.
type Judging = (Arc<RgbImage>, Task<(Fidelity, RgbImage)>);

pub struct Comparison {
    /// For the built-in techniques and the exact picture.
    remote: Remote,
    /// Of the shaders' folder, as last seen.
    saves: u32,
    seen: Option<(Rc<Surfaces>, View)>,
    moved_at: Instant,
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
    pub fn new() -> Self {
        let usual = |method| Entry::new(&Settings::of(method));
        Self {
            remote: Remote::default(),
            saves: 0,
            seen: None,
            moved_at: Instant::now(),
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
        self.receive(venue, view);
        self.is_busy = self.step(venue, view);
    }

    fn remotes(&self) -> impl Iterator<Item = &Remote> {
        self.entries.iter().map(|entry| &entry.remote).chain([&self.remote])
    }

    pub fn activity(&self) -> Option<String> {
        self.remotes().find_map(Remote::activity)
    }

    /// When it wants to advance again.
    pub fn patience(&self) -> Duration {
        self.remotes().filter_map(Remote::patience).min().unwrap_or(Duration::from_millis(5))
    }

    /// Leaves the GPU to others.
    pub fn rest(&mut self) {
        self.entries.iter_mut().map(|entry| &mut entry.remote).chain([&mut self.remote]).for_each(Remote::rest);
    }

    fn receive(&mut self, venue: &Venue, view: &View) {
        let pair = self.pair.map(|place| &self.entries[place]);
        let is_held_up = pair.iter().any(|entry| entry.needs_drawing() && !entry.settings.method.is_users());
        let is_for_pair = |order: &Order| pair.iter().any(|entry| entry.settings == order.settings);
        self.remote.give_up_unless(|order| !is_held_up || is_for_pair(order));
        let remotes = self.entries.iter_mut().map(|entry| &mut entry.remote).chain([&mut self.remote]);
        for (order, drawn) in Vec::from_iter(remotes.flat_map(|remote| remote.poll(venue))) {
            let is_current = order.view == *view && order.saves == self.saves;
            match order.wanted {
                Wanted::Exact if is_current => {
                    self.exact =
                        Some(drawn.and_then(|(frame, _)| exact_of(frame)).map_err(|error| format!("{error:#}")));
                }
                Wanted::Layers(pixel)
                    if is_current && self.clicked.is_none_or(|own| own == pixel || !own.cmplt(view.size).all()) =>
                {
                    let layers = drawn.map(|(_, figures)| figures.layers);
                    self.inspected = Some((pixel, layers.map_err(|error| format!("Reading fragments back {error:#}"))));
                }
                Wanted::Picture | Wanted::Times if is_current || order.wanted == Wanted::Picture => {
                    let entry = self.entries.iter_mut().find(|entry| entry.settings == order.settings);
                    entry
                        .into_iter()
                        .zip([drawn])
                        .for_each(|(entry, drawn)| entry.receive(order.wanted, drawn, is_current));
                }
                _ => {}
            }
        }
    }

    fn order(&self, wanted: Wanted, settings: &Settings, view: &View) -> Order {
        Order { wanted, settings: settings.clone(), saves: self.saves, view: view.clone() }
    }

    /// Those that share a worker get their answers together, so that a wipe never shows two views.
    fn request(&mut self, places: &[usize], wanted: Wanted, venue: &Venue, view: &View) {
        let mut shared = Vec::new();
        for &place in places {
            let (order, entry) = (self.order(wanted, &self.entries[place].settings, view), &mut self.entries[place]);
            match &entry.settings.method {
                method if !method.is_users() => shared.push(order),
                method if method.file.is_none() => entry.fail("its file cannot be read".into()),
                _ => entry.remote.request(venue, vec![order]),
            }
        }
        self.remote.request(venue, shared);
    }

    /// Gives whether there was anything to do.
    fn step(&mut self, venue: &Venue, view: &View) -> bool {
        let mut pair = Vec::from_iter(self.pair.into_iter().filter(|&place| self.entries[place].needs_drawing()));
        pair.dedup();
        if !pair.is_empty() {
            // B is usually the simpler, so its first picture does not wait for A's shaders.
            let second = &self.entries[self.pair[1]];
            let goes_alone = pair.len() == 2 && second.shot.is_none() && !second.settings.method.is_users();
            self.request(&pair[goes_alone.into()..], Wanted::Picture, venue, view);
            self.moved_at = Instant::now();
            return true;
        }
        if self.moved_at.elapsed() < REST || self.remotes().any(Remote::is_working) {
            return true;
        }
        let clicked = self.clicked.filter(|pixel| pixel.cmplt(view.size).all());
        let of_exact = match (&self.exact, &self.inspected) {
            (None, _) => Some(Wanted::Exact),
            (Some(Ok((_, counts))), None) => Some(Wanted::Layers(clicked.unwrap_or_else(|| deepest_pixel(counts)))),
            _ => None,
        };
        if let Some(wanted) = of_exact {
            self.remote.request(venue, vec![self.order(wanted, &Settings::default(), view)]);
            return true;
        }
        self.collect_errors();
        if self.judging.is_some() {
            return true;
        }
        self.pair.into_iter().chain(0..self.entries.len()).any(|place| self.work_on(place, venue, view))
    }

    fn work_on(&mut self, place: usize, venue: &Venue, view: &View) -> bool {
        let is_too_slow =
            self.entries[place].settings.method.draws_scene_for_each_layer && self.peeling_ms() > LONGEST_UNASKED_MS;
        let entry = &mut self.entries[place];
        if entry.needs_drawing() && is_too_slow {
            entry.fail("too slow here to draw unasked; choose it as A or B".into());
        } else if entry.needs_drawing() {
            self.request(&[place], Wanted::Picture, venue, view);
        } else if entry.needs_timing() {
            self.request(&[place], Wanted::Times, venue, view);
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

fn exact_of(LiveFrame { size, mut pixels, .. }: LiveFrame) -> Result<(Arc<RgbImage>, DepthCounts)> {
    let counts = DepthCounts::of(size, bytemuck::pod_collect_to_vec(&pixels.split_off(pixels.len() / 7 * 3)));
    Ok((RgbImage::from_raw(size.x, size.y, pixels).context("the exact picture is cut short")?.into(), counts))
}

/// Of the deepest pixels, the one nearest the middle.
fn deepest_pixel(counts: &DepthCounts) -> UVec2 {
    let (size, deepest) = (counts.size, counts.deepest());
    let pixels = (0..).zip(&counts.per_pixel).filter(|&(_, &count)| count == deepest);
    let pixels = pixels.map(|(index, _)| UVec2::new(index % size.x, size.y - 1 - index / size.x));
    pixels.min_by_key(|pixel| pixel.manhattan_distance(size / 2)).unwrap_or_default()
}
