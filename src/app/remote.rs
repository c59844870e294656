//! A user's technique as the window draws it: in a worker, since a stranger's shader may hang or crash.

use std::path::PathBuf;
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde::Deserialize;

use crate::experiments::{LiveFigures, RENDER};
use crate::files::Reach;
use crate::measure::{LiveFrame, LiveWorker, Params, Recipe};
use crate::oit::{Settings, Surfaces, View};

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

pub struct Drawn {
    pub view: View,
    pub frame: LiveFrame,
    pub figures: LiveFigures,
}

#[derive(Default)]
pub struct Remote {
    /// With the scene and the primer that it started with.
    worker: Option<(LiveWorker, Weak<Surfaces>, Option<u32>)>,
    asked: Option<(View, Instant)>,
}

impl Remote {
    /// For how long a frame has been under way.
    pub fn waited(&self) -> Option<Duration> {
        self.asked.as_ref().map(|(_, at)| at.elapsed())
    }

    /// Does nothing while a frame is under way.
    pub fn request(&mut self, venue: &Venue, settings: &Settings, view: &View) {
        self.follow(venue);
        if self.asked.is_none() {
            let start = || {
                let (recipe, params) = venue.case(settings, view);
                (LiveWorker::start(recipe, params, venue.device), Rc::downgrade(&venue.surfaces), venue.primer_length)
            };
            self.worker.get_or_insert_with(start).0.request(serde_json::json!(view));
            self.asked = Some((view.clone(), Instant::now()));
        }
    }

    /// After an error, the next request starts another worker.
    pub fn poll(&mut self, venue: &Venue) -> Option<Result<Drawn>> {
        self.follow(venue);
        let (frame, (view, _)) = (self.worker.as_ref()?.0.poll()?, self.asked.take()?);
        let drawn =
            frame.and_then(|frame| Ok(Drawn { figures: LiveFigures::deserialize(&frame.figures)?, frame, view }));
        self.worker.take_if(|_| drawn.is_err());
        Some(drawn)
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
        let (techniques, mut params) =
            (Vec::from_iter(settings.method.file.clone().filter(|_| settings.method.is_users())), settings.params());
        params.extend([
            ("scene".into(), self.scene.as_str().into()),
            ("size".into(), format!("{}x{}", view.size.x, view.size.y).into()),
        ]);
        params.extend(view.opacity.map(|opacity| ("opacity".into(), opacity.into())));
        params.extend(self.glsl.as_ref().map(|folder| ("glsl".into(), folder.to_string_lossy().into())));
        let primer =
            self.primer_length.map(|length| [("primer".into(), "on".into()), ("primer_length".into(), length.into())]);
        params.extend(primer.into_iter().flatten());
        let (reach, input) = (self.reach.clone(), serde_json::json!(view.as_options()));
        (Recipe { experiment: RENDER.into(), reach, techniques, input, ..Recipe::default() }, params)
    }
}
