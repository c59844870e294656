//! The window painted into a picture, with no display.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};

use super::{App, SMALLEST_WINDOW, Session, Tab, USUAL_WINDOW, theme};
use crate::gpu::{Format, Framebuffer, Gpu, Need, Texture};

/// egui needs a few frames to lay itself out.
const FEWEST_FRAMES: usize = 4;
/// Once the picture is there, the rolling plot gets this many frames or this long to fill.
const PLOT_FRAMES: usize = 500;
const PLOT_TIME: Duration = Duration::from_millis(1500);
const LONGEST_PAUSE: Duration = Duration::from_millis(30);

pub struct Screenshot {
    pub picture: image::RgbImage,
    /// When the window first showed the picture that it was asked for.
    pub first_at: Instant,
    /// When its figures were there too, if that was later.
    pub complete_at: Option<Instant>,
    /// The longest that a frame held the window, after its first.
    pub longest_frame: Duration,
    /// The error that it shows, if any.
    pub error: Option<anyhow::Error>,
}

pub fn screenshot(session: Session, pixels_per_point: f32) -> Result<Screenshot> {
    let (gpu, size) = (Gpu::headless(session.device)?, session.size.unwrap_or(USUAL_WINDOW));
    ensure!(size.min_element() >= 64, "a screenshot needs at least 64 pixels a side");
    let mut app = App::new(&gpu, session, None)?;
    let texture = Texture::new(&gpu, "the screenshot", Format::Rgba8, size)?;
    let framebuffer = Framebuffer::new(&gpu, "the screenshot", &[&texture], None)?;
    let (context, mut painter) = (theme::context(), gpu.egui_painter()?);

    // A picture smaller than the window may be gets smaller text.
    let pixels_per_point = (size.as_vec2() / SMALLEST_WINDOW).min_element().min(pixels_per_point);
    let points = size.as_vec2() / pixels_per_point;
    let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, egui::vec2(points.x, points.y)));
    let mut input =
        egui::RawInput { screen_rect, max_texture_side: Some(painter.max_texture_side()), ..Default::default() };
    input.viewports.entry(egui::ViewportId::ROOT).or_default().native_pixels_per_point = Some(pixels_per_point);

    let (mut settled_frames, mut settled_at) = (0, Instant::now());
    let (mut early_picture_at, mut frame_times) = (None, Vec::new());
    loop {
        let started = Instant::now();
        let is_early = app.is_busy() && app.has_picture();
        let mut output = context.run_ui(input.clone(), |ui| app.show(ui));
        let primitives = context.tessellate(output.shapes, output.pixels_per_point);
        framebuffer.bind();
        painter.clear(size.into(), theme::WELL.to_normalized_gamma_f32());
        painter.paint_and_update_textures(
            size.into(),
            output.pixels_per_point,
            &primitives,
            &mut output.textures_delta,
        );
        gpu.finish();
        gpu.check("painting the window")?;
        frame_times.push(started.elapsed());
        // As in a real window, painting leaves the GPU to a worker for as long as it can.
        let delay = output.viewport_output.get(&egui::ViewportId::ROOT).map(|viewport| viewport.repaint_delay);
        std::thread::sleep(delay.unwrap_or_default().min(LONGEST_PAUSE));

        early_picture_at = early_picture_at.or(is_early.then(Instant::now));
        let is_live = ![Tab::Experiments, Tab::Editor].contains(&app.session.tab);
        settled_frames += 1;
        if settled_frames == 1 {
            settled_at = Instant::now();
        }
        if app.is_measuring() {
            std::thread::sleep(Duration::from_millis(250));
            settled_frames = 0;
        } else if app.is_busy() {
            settled_frames = 0;
        }
        let plot_is_filled = settled_frames >= PLOT_FRAMES || settled_at.elapsed() >= PLOT_TIME;
        if settled_frames >= FEWEST_FRAMES && (!is_live || plot_is_filled) {
            break;
        }
    }
    painter.destroy();
    // On an old context the window explains that it cannot draw scenes, and that is no fault.
    let scene_error = app.subject.error.as_deref().or(app.subject.technique_fault(app.session.tab == Tab::Compare));
    let scene_error = scene_error.or(app.transparency.error()).or(app.compare.error());
    let scene_error = scene_error.filter(|_| gpu.capabilities().has(Need::Gl33));
    let live_error = app.expansion.error().or(app.ping_pong.error()).map(|error| anyhow!("{error:#}"));
    let error = scene_error.map(|error| anyhow!("{error}")).or(live_error);
    let error = error.or(app.editor.fault().map(|fault| anyhow!("{fault}")));
    let (first_at, complete_at) = (early_picture_at.unwrap_or(settled_at), early_picture_at.and(Some(settled_at)));
    Ok(Screenshot {
        picture: texture.read_image()?,
        first_at,
        complete_at,
        longest_frame: frame_times.into_iter().skip(1).max().unwrap_or_default(),
        error,
    })
}
