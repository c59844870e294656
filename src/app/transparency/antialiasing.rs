//! Whether a picture for which nobody has chosen gets several samples a pixel.

use crate::description::Condition;
use crate::gpu::{Capabilities, Need};
use crate::oit::Settings;

const SAMPLES: u32 = 4;
/// With so many frames in a row that take longer, one sample is the smoother.
const SLOW_FRAMES: u32 = 3;
const SLOW_MS: f64 = 25.0;

/// For one scene.
#[derive(Default)]
pub struct Antialiasing {
    given_up: Vec<Settings>,
    slow_frames: u32,
}

impl Antialiasing {
    pub fn samples(&self, settings: &Settings, capabilities: &Capabilities) -> Option<u32> {
        let is_able = capabilities.has(Need::Compute) && settings.method.conditions.contains(&Condition::Msaa);
        (is_able && !capabilities.is_software() && !self.given_up.contains(settings)).then_some(SAMPLES)
    }

    /// Of a frame with several samples.
    pub fn note_time(&mut self, settings: &Settings, ms: f64) {
        self.slow_frames = if ms > SLOW_MS { self.slow_frames + 1 } else { 0 };
        if self.slow_frames >= SLOW_FRAMES {
            self.give_up(settings);
        }
    }

    pub fn give_up(&mut self, settings: &Settings) {
        self.slow_frames = 0;
        self.given_up.extend((!self.given_up.contains(settings)).then(|| settings.clone()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::Gpu;
    use crate::oit::Method;

    #[test]
    fn a_card_is_antialiased_until_frames_in_a_row_are_slow() {
        let mut card = Gpu::headless(None).unwrap().capabilities().clone();
        let [tuned, sorted, peeling] =
            ["tuned", "sorted", "peeling"].map(|name| Settings::of(&Method::named(name).unwrap()));
        let mut own = Antialiasing::default();
        card.renderer = "llvmpipe".into();
        assert_eq!(own.samples(&tuned, &card), None);
        card.renderer = "a card".into();
        [90.0, 90.0, 5.0, 30.0, 30.0].into_iter().for_each(|ms| own.note_time(&tuned, ms));
        assert_eq!([&tuned, &peeling].map(|settings| own.samples(settings, &card)), [Some(4), None]);
        own.note_time(&tuned, 30.0);
        assert_eq!([&tuned, &sorted].map(|settings| own.samples(settings, &card)), [None, Some(4)]);
    }
}
