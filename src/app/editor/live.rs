//! The picture of one case, which a worker draws for as long as it moves.

use std::rc::Rc;
use std::time::{Duration, Instant};

use egui::{ColorImage, ComboBox, Rect, Sense, TextureHandle, TextureOptions, Ui, vec2};

use crate::app::page::Plan;
use crate::app::{theme, widgets};
use crate::experiments::fix;
use crate::measure::{LiveFrame, LiveWorker, Params, Record, milliseconds};

const LONG_WAIT: Duration = Duration::from_millis(700);

#[derive(Default)]
pub struct LivePicture {
    /// With the plan and the case that it was started for.
    worker: Option<(Option<LiveWorker>, Rc<Plan>, Params)>,
    /// The case that the user has picked.
    picked: Option<Params>,
    asked_at: Option<Instant>,
    is_moving: bool,
    is_paused: bool,
    /// The last picture, which stays through a broken edit, and its time.
    shown: Option<(TextureHandle, f64)>,
    /// Why the text as it is has no picture.
    pub fault: Option<String>,
}

impl LivePicture {
    /// Whether its worker may be using the GPU.
    pub fn is_drawing(&self) -> bool {
        self.asked_at.is_some()
    }

    pub fn is_of(&self, plan: &Rc<Plan>) -> bool {
        self.worker.as_ref().is_some_and(|(_, own, _)| Rc::ptr_eq(own, plan))
    }

    /// Ends the worker, and keeps the picture.
    pub fn rest(&mut self) {
        (self.worker, self.asked_at) = (None, None);
    }

    /// `may_start` and `may_move` tell whether the GPU is free for a first frame, and for further ones.
    pub fn advance(&mut self, context: &egui::Context, plan: &Rc<Plan>, [may_start, may_move]: [bool; 2]) {
        let cases = plan.cases.as_deref().unwrap_or_default();
        let is_edited = |case: &&Params| case.get(fix::AXIS).is_none_or(|side| side == fix::SIDES[1]);
        let Some(case) =
            self.picked.as_ref().filter(|own| cases.contains(own)).or(cases.iter().find(is_edited)).cloned()
        else {
            return;
        };
        if !self.is_of(plan) || self.worker.as_ref().is_some_and(|(.., own)| *own != case) {
            self.rest();
            let start = || LiveWorker::start(plan.request.recipe.clone(), case.clone(), plan.request.device);
            self.worker = may_start.then(|| (Some(start()), Rc::clone(plan), case.clone()));
            self.ask();
        }
        let Some((worker, ..)) = &mut self.worker else { return };
        if let Some(frame) = worker.as_ref().and_then(LiveWorker::poll) {
            (self.asked_at, self.fault) = (None, frame.as_ref().err().map(|error| format!("{error:#}")));
            self.is_moving = frame.as_ref().is_ok_and(|frame| frame.is_moving);
            worker.take_if(|_| !self.is_moving);
            self.shown = frame.ok().map(|frame| uploaded(context, &frame)).or(self.shown.take());
        }
        if self.is_moving && may_move && !self.is_paused && !self.is_drawing() {
            self.ask();
        }
        self.asked_at.iter().for_each(|_| context.request_repaint_after(Duration::from_millis(4)));
    }

    fn ask(&mut self) {
        if let Some((Some(worker), ..)) = &self.worker {
            worker.request(serde_json::Value::Null);
            self.asked_at = Some(Instant::now());
        }
    }

    pub fn show(&mut self, ui: &mut Ui, height: f32) {
        let (room, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        ui.painter().rect_filled(room, 4.0, theme::CODE);
        if let Some((texture, _)) = &self.shown {
            let size =
                (texture.resolution_vec2() * (room.size() / texture.resolution_vec2()).min_elem()).max(vec2(8.0, 8.0));
            let tint = egui::Color32::from_gray(if self.fault.is_some() { 90 } else { 255 });
            let image = egui::Image::new((texture.id(), size)).tint(tint);
            let place = Rect::from_center_size(room.center(), size);
            ui.place(place, image.alt_text("Preview"))
                .on_hover_text("What a worker draws. A buffer is folded into a square.");
        }
        if self.shown.is_none() && self.asked_at.is_none() {
            ui.place(room, egui::Label::new(egui::RichText::new("The picture comes once the text runs.").weak()));
        }
        if let Some(waited) = self.asked_at.map(|at| at.elapsed()).filter(|waited| *waited > LONG_WAIT) {
            let waiting = |ui: &mut Ui| {
                ui.horizontal(|ui| (ui.spinner(), ui.label(format!("Compiling and drawing ({} s)", waited.as_secs()))))
            };
            widgets::banner(
                &mut ui.new_child(egui::UiBuilder::new().max_rect(room.shrink(8.0))),
                theme::ACCENT,
                waiting,
            );
        }
        let Some((_, plan, case)) = &self.worker else { return };
        ui.horizontal(|ui| {
            if self.is_moving {
                ui.toggle_value(&mut self.is_paused, "Pause").on_hover_text("Stops time, and lets the GPU rest.");
            }
            if let Some((_, ms)) = self.shown.as_ref().filter(|_| self.is_moving) {
                ui.weak(format!("{} a frame", milliseconds(*ms)))
                    .on_hover_text("Of one live frame. For figures to quote, see below.");
            }
            let cases = plan.cases.as_deref().unwrap_or_default();
            if cases.len() > 1 {
                let axes = Record { not_reached: cases.into(), ..Record::default() }.varying_axes();
                let entries = |ui: &mut Ui| {
                    cases
                        .iter()
                        .for_each(|own| drop(ui.selectable_value(&mut self.picked, Some(own.clone()), axes.label(own))))
                };
                let menu = ComboBox::from_id_salt("previewed")
                    .selected_text(axes.label(case))
                    .width(ui.available_width())
                    .truncate();
                menu.show_ui(ui, entries).response.on_hover_text("The case in the picture.");
            }
        });
    }
}

fn uploaded(context: &egui::Context, LiveFrame { size, pixels, times, .. }: &LiveFrame) -> (TextureHandle, f64) {
    let picture = crate::gpu::image_of(*size, bytemuck::cast_slice(pixels));
    let image = ColorImage::from_rgb(size.as_usizevec2().into(), &picture);
    let options = TextureOptions { magnification: egui::TextureFilter::Nearest, ..TextureOptions::LINEAR };
    (context.load_texture("preview", image, options), times.values().sum())
}
