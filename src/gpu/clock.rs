//! Trials with busy work: whether the driver does any, whether its timer can be believed, and how the stages compare.

use std::time::{Duration, Instant};

use anyhow::Result;
use glam::UVec2;
use serde::{Deserialize, Serialize};

use super::query::Unanswered;
use super::{Compiler, Defines, Format, Frame, Framebuffer, Gpu, Need, Pass, ShaderFiles, State, Texture};

/// Long enough that the cost of submitting and waiting is a small part of it.
const TRIAL_MS: f64 = 8.0;
/// Long enough that a busy processor's delays are a small part of it too.
const LONGEST_TRIAL_MS: f64 = 128.0;
const AGREEMENT: std::ops::Range<f64> = 0.75..1.05;
const REPEATS: usize = 3;
/// A counter that wraps sooner could do so twice within one slow pass. Intel's 36 bits last 69 s.
const SHORTEST_PERIOD: Duration = Duration::from_secs(60);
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
        Self::by_trial(gpu).or_else(|error| if error.is::<Unanswered>() { Ok(Self::Wall) } else { Err(error) })
    }

    fn by_trial(gpu: &Gpu) -> Result<Self> {
        let capabilities = gpu.capabilities();
        // A software renderer's timer shows how its threads were scheduled, which under load can pass any trial.
        if capabilities.is_software()
            || !capabilities.has(Need::Gl33)
            || capabilities.timestamp_period() < SHORTEST_PERIOD
        {
            return Ok(Self::Wall);
        }
        let mut compiler = Compiler::new(gpu, ShaderFiles::default());
        let texture = Texture::new(gpu, "clock check", Format::Rgba8, SIZE)?;
        if gpu.capabilities().has(Need::Compute) {
            let program = compiler.compute("common/busy.comp", &Defines::default())?;
            let dispatch = |pass: &mut Pass, steps| {
                pass.program(&program)?.uniform("u_steps", steps).texture("u_result", &texture).dispatch_over(SIZE)
            };
            if !timer_agrees(|steps| trial(gpu, dispatch, steps))? {
                return Ok(Self::Wall);
            }
        }
        let target = Framebuffer::new(gpu, "clock check", &[&texture], None)?;
        let program = compiler.fullscreen("common/busy.frag", &Defines::default())?;
        let draw = |pass: &mut Pass, steps| {
            pass.target(&target, State::default()).program(&program)?.uniform("u_steps", steps).draw_fullscreen()
        };
        Ok(if timer_agrees(|steps| trial(gpu, draw, steps))? { Self::Gpu } else { Self::Wall })
    }
}

/// A driver on a pretended GPU takes every call, and carries none out.
pub fn executes(gpu: &Gpu) -> Result<bool> {
    const COLOUR: [u8; 4] = [51, 102, 153, 204];
    if !gpu.capabilities().has(Need::Framebuffers) {
        return Ok(true);
    }
    let texture = Texture::new(gpu, "driver check", Format::Rgba8, UVec2::splat(4))?;
    let target = Framebuffer::new(gpu, "driver check", &[&texture], None)?;
    Frame::once(gpu, |frame| {
        frame.pass("driver check", |pass| {
            pass.target(&target, State::default()).clear_colour(COLOUR.map(|level| f32::from(level) / 255.0));
            Ok(())
        })
    })?;
    Ok(texture.read::<[u8; 4]>()?.contains(&COLOUR))
}

/// How many times as fast the same arithmetic runs in a compute shader as in a fragment shader. Some cards shade fragments
/// on only a few of their multiprocessors.
pub fn compute_advantage(gpu: &Gpu) -> Result<f64> {
    // Enough invocations to fill the largest card.
    let size = if gpu.capabilities().is_software() { SIZE } else { SIZE * 4 };
    let mut compiler = Compiler::new(gpu, ShaderFiles::default());
    let texture = Texture::new(gpu, "stage check", Format::Rgba8, size)?;
    let target = Framebuffer::new(gpu, "stage check", &[&texture], None)?;
    let compute = compiler.compute("common/busy.comp", &Defines::default())?;
    let fragment = compiler.fullscreen("common/busy.frag", &Defines::default())?;
    let ms_a_step = |work: &dyn Fn(&mut Pass, i32) -> Result<()>| {
        let wall_ms = |steps| {
            let mut frame = Frame::timed(gpu, Clock::Wall);
            frame.pass("stage check", |pass| work(pass, steps))?;
            Ok::<f64, anyhow::Error>(frame.submit()?.times()?.values().sum())
        };
        let shortest = |steps| (0..REPEATS).try_fold(f64::INFINITY, |least, _| wall_ms(steps).map(|ms| ms.min(least)));
        let mut steps = 64;
        loop {
            match shortest(steps)? {
                ms if ms < TRIAL_MS && steps < 1 << 15 => steps *= 2,
                ms => return Ok::<_, anyhow::Error>(ms / f64::from(steps)),
            }
        }
    };
    let in_fragments = ms_a_step(&|pass, steps| {
        pass.target(&target, State::default()).program(&fragment)?.uniform("u_steps", steps).draw_fullscreen()
    })?;
    let in_compute = ms_a_step(&|pass, steps| {
        pass.program(&compute)?.uniform("u_steps", steps).texture("u_result", &texture).dispatch_over(size)
    })?;
    Ok(in_fragments / in_compute)
}

/// Milliseconds by the driver's timer and by the wall clock.
fn trial(gpu: &Gpu, work: impl Fn(&mut Pass, i32) -> Result<()>, steps: i32) -> Result<[f64; 2]> {
    gpu.finish();
    let (started, mut frame) = (Instant::now(), Frame::timed(gpu, Clock::Gpu));
    frame.pass("clock check", |pass| work(pass, steps))?;
    let submitted = frame.submit()?;
    gpu.finish();
    let wall_ms = started.elapsed().as_secs_f64() * 1e3;
    Ok([submitted.times()?.values().sum(), wall_ms])
}

/// Load only ever lengthens a time, so each clock is judged by its shortest.
fn timer_agrees(mut trial: impl FnMut(i32) -> Result<[f64; 2]>) -> Result<bool> {
    // The first use of a program may include compiling it.
    trial(1)?;
    for steps in (4..=26).map(|power| 1 << power) {
        let (mut timer_ms, mut wall_ms) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..REPEATS {
            let [timer, wall] = trial(steps)?;
            (timer_ms, wall_ms) = (timer_ms.min(timer), wall_ms.min(wall));
            if wall_ms < TRIAL_MS {
                break;
            }
        }
        if wall_ms >= TRIAL_MS && AGREEMENT.contains(&(timer_ms / wall_ms)) {
            return Ok(true);
        }
        if wall_ms >= LONGEST_TRIAL_MS {
            break;
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn load_makes_no_timer_right_or_wrong() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            for is_right in [true, false] {
                let trial = |steps: i32| {
                    let (work_ms, delay_ms) = (f64::from(steps) / 1000.0, 30.0 * random.f64());
                    // A wrong timer misses the work, unless the driver is held up at the right moment.
                    let timer_ms = if is_right || random.f64() < 0.02 { work_ms } else { work_ms / 20.0 };
                    Ok([timer_ms, work_ms + delay_ms])
                };
                assert_eq!(timer_agrees(trial).unwrap(), is_right);
            }
        }
    }

    #[test]
    fn the_chosen_clock_gives_each_pass_its_own_time() {
        let gpu = Gpu::headless(None).unwrap();
        let clock = Clock::choose(&gpu).unwrap();
        assert!(clock == Clock::Wall || !gpu.capabilities().is_software());
        let texture = Texture::new(&gpu, "result", Format::Rgba8, SIZE).unwrap();
        let program =
            Compiler::new(&gpu, ShaderFiles::default()).compute("common/busy.comp", &Defines::default()).unwrap();
        let work = |pass: &mut Pass, steps| {
            pass.program(&program)?.uniform("u_steps", steps).texture("u_result", &texture).dispatch_over(SIZE)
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
