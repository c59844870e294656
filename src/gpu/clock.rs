//! Decides whether the driver's timer can be believed.

use std::time::Instant;

use anyhow::Result;
use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::{Compiler, Defines, Format, Frame, Framebuffer, Gpu, Need, Pass, ShaderFiles, State, Texture};

/// Long enough that the cost of submitting and waiting is a small part of it.
const TRIAL_MS: f64 = 8.0;
const AGREEMENT: std::ops::Range<f64> = 0.75..1.05;
const ATTEMPTS: usize = 4;
const SIZE: UVec2 = UVec2::splat(256);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Clock {
    /// Timestamp queries.
    Gpu,
    /// The wall clock, with `glFinish` around each pass.
    Wall,
}

impl Clock {
    /// Times a draw and a dispatch by both clocks. The driver's is chosen only if it agrees on both.
    pub fn choose(gpu: &Gpu) -> Result<Self> {
        if !gpu.capabilities().has(Need::TimerQueries) || !gpu.capabilities().has(Need::Gl33) {
            return Ok(Self::Wall);
        }
        let mut compiler = Compiler::new(gpu, ShaderFiles::default());
        let texture = Texture::new(gpu, "clock check", Format::Rgba8, SIZE)?;
        if gpu.capabilities().has(Need::Compute) {
            let program = compiler.compute("common/busy.comp", &Defines::default())?;
            let dispatch = |pass: &mut Pass, steps| {
                pass.program(&program)?.uniform("u_steps", steps).image("u_result", &texture).dispatch_over(SIZE)
            };
            if !timer_agrees(gpu, dispatch)? {
                return Ok(Self::Wall);
            }
        }
        let target = Framebuffer::new(gpu, "clock check", &[&texture], None)?;
        let program = compiler.fullscreen("common/busy.frag", &Defines::default())?;
        let draw = |pass: &mut Pass, steps| {
            pass.target(&target, State::default()).program(&program)?.uniform("u_steps", steps).draw_fullscreen()
        };
        Ok(if timer_agrees(gpu, draw)? { Self::Gpu } else { Self::Wall })
    }
}

fn timer_agrees(gpu: &Gpu, work: impl Fn(&mut Pass, i32) -> Result<()>) -> Result<bool> {
    let trial = |steps| -> Result<(f64, f64)> {
        gpu.finish();
        let (started, mut frame) = (Instant::now(), Frame::timed(gpu, Clock::Gpu));
        frame.pass("clock check", |pass| work(pass, steps))?;
        let submitted = frame.submit()?;
        gpu.finish();
        let wall_ms = started.elapsed().as_secs_f64() * 1e3;
        Ok((submitted.times()?.values().sum(), wall_ms))
    };
    // The first use of a program may include compiling it.
    trial(1)?;
    let (mut steps, mut failures) = (16, 0);
    while failures < ATTEMPTS {
        let (timer_ms, wall_ms) = trial(steps)?;
        if wall_ms >= TRIAL_MS && AGREEMENT.contains(&(timer_ms / wall_ms)) {
            return Ok(true);
        }
        // Longer work also tells a wrong timer from a wait behind another program's work.
        failures += usize::from(wall_ms >= TRIAL_MS || steps > 1 << 24);
        steps *= 2;
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chosen_clock_gives_each_pass_its_own_time() {
        let gpu = Gpu::headless(None).unwrap();
        let clock = Clock::choose(&gpu).unwrap();
        let texture = Texture::new(&gpu, "result", Format::Rgba8, SIZE).unwrap();
        let program =
            Compiler::new(&gpu, ShaderFiles::default()).compute("common/busy.comp", &Defines::default()).unwrap();
        let work = |pass: &mut Pass, steps| {
            pass.program(&program)?.uniform("u_steps", steps).image("u_result", &texture).dispatch_over(SIZE)
        };
        Frame::once(&gpu, |frame| frame.pass("compile", |pass| work(pass, 1))).unwrap();
        gpu.finish();

        let (started, mut frame) = (Instant::now(), Frame::timed(&gpu, clock));
        frame.pass("short", |pass| work(pass, 1)).unwrap();
        frame.pass("long", |pass| work(pass, 8_000)).unwrap();
        frame.untimed_pass("left out", |pass| work(pass, 1)).unwrap();
        frame.pass("long", |pass| work(pass, 8_000)).unwrap();
        let times = frame.submit().unwrap().times().unwrap();
        let wall_ms = started.elapsed().as_secs_f64() * 1e3;

        assert_eq!(times.keys().collect::<Vec<_>>(), ["short", "long"]);
        assert!(
            times["long"] > times["short"] && (0.5..1.0).contains(&(times["long"] / wall_ms)),
            "{times:?} {wall_ms}"
        );
    }
}
