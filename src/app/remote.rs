//! Techniques as a worker draws them for the window: a stranger's shader may hang, and a slow frame would hold the window up.

use std::path::PathBuf;
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use serde::Deserialize;

use crate::experiments::{LiveFigures, RENDER, Wanted, Wish};
use crate::files::Reach;
use crate::measure::{LiveFrame, LiveWorker, Params, Recipe};
use crate::oit::{Settings, Surfaces, View};

/// After this a wait is shown, and work that nobody wants any more is not waited for.
const LONG_WAIT: Duration = Duration::from_millis(400);

/// All that a worker needs to draw what the window does, but for the technique and the view.
#[derive(Clone)]
pub struct Venue {
    /// The window's own copy. Another one means that the scene has been loaded anew.
    pub surfaces: Rc<Surfaces>,
    pub scene: String,
    pub primer_length: Option<u32>,
    pub glsl: Option<PathBuf>,
    pub reach: Reach,
    pub device: Option<usize>,
}

pub struct Order {
    pub wanted: Wanted,
    pub settings: Settings,
    pub saves: u32,
    pub view: View,
}

pub type Drawn = Result<(LiveFrame, LiveFigures)>;

/// One worker for all built-in techniques on a scene, or for one user's technique.
#[derive(Default)]
pub struct Remote {
    /// With the scene and the primer that it started with.
    worker: Option<(LiveWorker, Weak<Surfaces>, Option<u32>)>,
    asked: Option<(Vec<Order>, Instant)>,
    answers: Vec<Drawn>,
    /// How long the last orders took. Without any, the worker is still loading its scene.
    took: Option<Duration>,
    /// The largest local array that the worker has run: its bytes, and what had it.
    pub largest_array: Option<(u64, String)>,
}

impl Remote {
    pub fn is_working(&self) -> bool {
        self.asked.is_some()
    }

    /// When to look for the answer. Every frame of the window takes the GPU from the worker for a moment.
    pub fn patience(&self) -> Option<Duration> {
        let waited = self.asked.as_ref()?.1.elapsed();
        let expected = self.took.unwrap_or_default().mul_f32(0.8).saturating_sub(waited);
        Some(expected.max(waited / 8).clamp(Duration::from_millis(1), Duration::from_millis(100)))
    }

    /// What the user is waiting for, once that takes long.
    pub fn activity(&self) -> Option<String> {
        let (orders, at) = self.asked.as_ref().filter(|(_, at)| at.elapsed() > LONG_WAIT)?;
        let Order { wanted, settings, .. } = orders.get(self.answers.len())?;
        let name = if matches!(wanted, Wanted::Exact | Wanted::Layers(_)) {
            "the exact picture"
        } else {
            settings.method.short_name()
        };
        Some(format!("A worker is drawing {name} ({} s)", at.elapsed().as_secs()))
    }

    /// Does nothing while others are under way.
    pub fn request(&mut self, venue: &Venue, orders: Vec<Order>) {
        self.follow(venue);
        let Some(first) = orders.first().filter(|_| self.asked.is_none()) else { return };
        let (worker, ..) = self.worker.get_or_insert_with(|| {
            // It starts with a case that costs little, and that suits every scene.
            let (recipe, _) = venue.case(&first.settings, &first.view);
            let plain = Params::from([("method".into(), "unsorted".into()), ("msaa".into(), 1.into())]);
            let params = venue.params(plain, glam::UVec2::splat(16));
            (LiveWorker::start(recipe, params, venue.device), Rc::downgrade(&venue.surfaces), venue.primer_length)
        });
        for Order { wanted, settings, saves, view } in &orders {
            worker.request(serde_json::json!(Wish {
                wanted: *wanted,
                technique: settings.params(),
                saves: *saves,
                view: view.clone()
            }));
        }
        self.asked = Some((orders, Instant::now()));
    }

    /// Gives the answers to one request together. If the worker has ended, the next request starts another.
    pub fn poll(&mut self, venue: &Venue) -> Vec<(Order, Drawn)> {
        self.follow(venue);
        let (count, mut has_ended) = (self.asked.as_ref().map_or(0, |(orders, _)| orders.len()), false);
        while self.answers.len() < count && !has_ended {
            let Some(frame) = self.worker.as_ref().and_then(|(worker, ..)| worker.poll()) else { return Vec::new() };
            has_ended = frame.is_err();
            self.answers.push(frame.and_then(|frame| {
                let figures = Result::<LiveFigures, String>::deserialize(&frame.figures)?;
                Ok((frame, figures.map_err(Error::msg)?))
            }));
        }
        let Some((orders, at)) = self.asked.take() else { return Vec::new() };
        let answered = Vec::from_iter(orders.into_iter().zip(self.answers.drain(..)));
        self.took = Some(at.elapsed());
        answered.iter().filter(|(_, drawn)| drawn.is_ok()).for_each(|(order, _)| self.note_arrays(order, venue));
        if has_ended {
            *self = Self::default();
        }
        answered
    }

    fn note_arrays(&mut self, Order { settings, view, .. }: &Order, venue: &Venue) {
        let (bytes, name) = (venue.surfaces.layout(view).bytes(), &settings.method.name);
        let primer = venue.primer_length.map(|length| (u64::from(length) * 16, format!("vec4[{length}], the primer")));
        let own = settings
            .array_length()
            .map(|length| (u64::from(length) * bytes, format!("uvec{}[{length}], {name}", bytes / 4)));
        self.largest_array =
            [own, primer, self.largest_array.take()].into_iter().flatten().max_by_key(|(bytes, _)| *bytes);
    }

    /// Ends a worker that is long at something which is no longer wanted.
    pub fn give_up_unless(&mut self, is_wanted: impl Fn(&Order) -> bool) {
        let is_in_vain =
            |(orders, at): &(Vec<Order>, Instant)| at.elapsed() > LONG_WAIT && !orders.iter().all(&is_wanted);
        if self.took.is_some() && self.asked.as_ref().is_some_and(is_in_vain) {
            *self = Self::default();
        }
    }

    /// Leaves the GPU to others at once.
    pub fn rest(&mut self) {
        if self.is_working() {
            *self = Self::default();
        }
    }

    fn follow(&mut self, venue: &Venue) {
        let is_stale = |(_, scene, primer): &(_, Weak<_>, _)| {
            scene.as_ptr() != Rc::as_ptr(&venue.surfaces) || *primer != venue.primer_length
        };
        if self.worker.as_ref().is_some_and(is_stale) {
            *self = Self::default();
        }
    }
}

impl Venue {
    /// The case of `render` that draws this.
    pub fn case(&self, settings: &Settings, view: &View) -> (Recipe, Params) {
        let techniques = Vec::from_iter(settings.method.file.clone().filter(|_| settings.method.is_users()));
        let mut params = self.params(settings.params(), view.size);
        params.extend(view.opacity.map(|opacity| ("opacity".into(), opacity.into())));
        let (reach, input) = (self.reach.clone(), serde_json::json!(view.as_options()));
        (Recipe { experiment: RENDER.into(), reach, techniques, input, ..Recipe::default() }, params)
    }

    fn params(&self, mut params: Params, size: glam::UVec2) -> Params {
        params.extend([
            ("scene".into(), self.scene.as_str().into()),
            ("size".into(), format!("{}x{}", size.x, size.y).into()),
        ]);
        params.extend(self.glsl.as_ref().map(|folder| ("glsl".into(), folder.to_string_lossy().into())));
        let primer =
            self.primer_length.map(|length| [("primer".into(), "on".into()), ("primer_length".into(), length.into())]);
        params.extend(primer.into_iter().flatten());
        params
    }
}
