//! The real window and its event loop.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use egui::ViewportId;
use egui_glow::egui_winit;
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalPosition, PhysicalSize};
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

use super::{App, Memory, SMALLEST_WINDOW, Session, USUAL_WINDOW, theme};
use crate::gpu::{GlWindow, NoDevice, Role};

/// Names a file that gets each frame's text and controls with their places, so that tests can drive the window.
const WIDGETS_VARIABLE: &str = "VITRO_WIDGETS_FILE";

/// There is no desktop to open a window on. Holds why.
#[derive(Debug, thiserror::Error)]
#[error("there is no display to open a window on ({0})")]
pub struct NoDisplay(pub String);

/// Runs until the window is closed. Gives a session if that has to go on in a new process.
pub fn open(session: Session, memory: Result<Memory>) -> Result<Option<Session>> {
    let event_loop = event_loop()?;
    let mut attributes = Window::default_attributes()
        .with_title("vitro")
        .with_min_inner_size(LogicalSize::new(SMALLEST_WINDOW.x, SMALLEST_WINDOW.y));
    let (points, maximised) =
        memory.as_ref().map_or((USUAL_WINDOW, false), |memory| (memory.stored.size, memory.stored.maximised));
    attributes = match session.size {
        Some(size) => attributes.with_inner_size(PhysicalSize::new(size.x, size.y)),
        None => attributes.with_inner_size(LogicalSize::new(points.x, points.y)).with_maximized(maximised),
    };
    if let Some(position) = session.position {
        attributes = attributes.with_position(PhysicalPosition::new(position.x, position.y));
    }
    // The name by which Wayland and X11 desktops tell programs apart.
    #[cfg(target_os = "linux")]
    let attributes = winit::platform::wayland::WindowAttributesExtWayland::with_name(attributes, "vitro", "vitro");
    let window = GlWindow::open(&event_loop, attributes, Role::Interface)?;
    let mut app = App::new(window.gpu(), session, super::memory::folder().ok().map(|folder| folder.join("drafts")))?;
    let memory = memory.inspect_err(|error| app.warning = Some(forgetting(error))).ok();
    let painter = window.gpu().egui_painter().map_err(|error| NoDevice(format!("{error:#}")))?;

    let (context, widgets_file) = (theme::context(), std::env::var_os(WIDGETS_VARIABLE).map(PathBuf::from));
    if widgets_file.is_some() {
        context.enable_accesskit();
    }
    let (scale, side) = (window.window().scale_factor() as f32, painter.max_texture_side());
    let input = egui_winit::State::new(context, ViewportId::ROOT, window.window(), Some(scale), None, Some(side));
    let mut shell = Shell { app, input, painter, window, memory, widgets_file, outcome: Ok(None) };
    let ran = event_loop.run_app(&mut shell);
    shell.painter.destroy();
    shell.app.editor.store().context("unsaved text could not be kept")?;
    ran.context("the window's event loop failed")?;
    std::mem::replace(&mut shell.outcome, Ok(None))
}

fn forgetting(error: &anyhow::Error) -> String {
    format!("Settings are not remembered: {error:#}")
}

/// winit tells of dropped files only on X11, so on Wayland the window goes through XWayland where there is one.
pub fn goes_through_xwayland() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(target_os = "linux") && is_set("DISPLAY") && (is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET"))
}

/// winit panics where a library that it loads at run time is missing.
fn event_loop() -> Result<EventLoop<()>> {
    let usual_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(|_| {}));
    let made = std::panic::catch_unwind(|| {
        let mut builder = EventLoop::builder();
        #[cfg(target_os = "linux")]
        if goes_through_xwayland() {
            winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
        }
        builder.build()
    });
    std::panic::set_hook(usual_hook);
    match made {
        Ok(Ok(event_loop)) => Ok(event_loop),
        // Its message starts with a place in winit's source.
        Ok(Err(error)) => {
            Err(NoDisplay(error.to_string().rsplit(": ").next().unwrap_or_default().trim_end_matches('.').into())
                .into())
        }
        Err(panic) => {
            let message = panic.downcast_ref::<String>().map_or("a library is missing", String::as_str);
            Err(NoDevice(format!("the window could not be made: {message}")).into())
        }
    }
}

struct Shell {
    app: App,
    input: egui_winit::State,
    painter: egui_glow::Painter,
    window: GlWindow,
    memory: Option<Memory>,
    widgets_file: Option<PathBuf>,
    outcome: Result<Option<Session>>,
}

impl Shell {
    /// Gives the time of the next frame, unless an event comes first.
    fn redraw(&mut self) -> Result<Option<Instant>> {
        let (window, context) = (self.window.window(), self.input.egui_ctx().clone());
        let size: [u32; 2] = window.inner_size().into();
        if size.contains(&0) || window.is_minimized() == Some(true) {
            return Ok(None);
        }
        let mut output = context.run_ui(self.input.take_egui_input(window), |ui| self.app.show(ui));
        let widgets = output.platform_output.accesskit_update.take();
        self.input.handle_platform_output(window, output.platform_output);
        let primitives = context.tessellate(output.shapes, output.pixels_per_point);
        self.window.present(|| {
            self.painter.clear(size, theme::WELL.to_normalized_gamma_f32());
            self.painter.paint_and_update_textures(
                size,
                output.pixels_per_point,
                &primitives,
                &mut output.textures_delta,
            );
        })?;
        if let Some((path, widgets)) = self.widgets_file.as_ref().zip(widgets) {
            crate::files::write(path, describe(&widgets, output.pixels_per_point).as_bytes())?;
        }
        let viewport = output.viewport_output.get(&ViewportId::ROOT);
        if viewport.is_some_and(|viewport| viewport.commands.contains(&egui::ViewportCommand::RequestPaste)) {
            let text = self.input.clipboard_text().map(egui::Event::Paste);
            self.input.egui_input_mut().events.extend(text);
            window.request_redraw();
        }
        let delay = viewport.map(|viewport| viewport.repaint_delay);
        Ok(delay.and_then(|delay| Instant::now().checked_add(delay)))
    }

    fn remember(&mut self) {
        let (Some(memory), window, app) = (&mut self.memory, self.window.window(), &mut self.app) else { return };
        let mut settings = memory.stored.clone();
        settings.note(app.session.tab, &app.subject.selection, app.subject.own_opacity());
        let points: [u32; 2] = window.inner_size().to_logical::<u32>(window.scale_factor()).into();
        settings.note_window(points.into(), window.is_maximized());
        if let Err(error) = memory.store(settings) {
            (self.memory, app.warning) = (None, Some(forgetting(&error)));
        }
    }

    fn finish(&mut self, event_loop: &ActiveEventLoop, outcome: Result<Option<Session>>) {
        self.outcome = outcome;
        event_loop.exit();
    }
}

/// A JSON list of each widget's text, centre in pixels, and whether it is on.
fn describe(widgets: &egui::accesskit::TreeUpdate, pixels_per_point: f32) -> String {
    let describe = |node: &egui::accesskit::Node| {
        let (text, bounds) = (node.value().or(node.label())?, node.bounds()?);
        let centre =
            [bounds.x0.midpoint(bounds.x1), bounds.y0.midpoint(bounds.y1)].map(|at| at * f64::from(pixels_per_point));
        let on = node.toggled() == Some(egui::accesskit::Toggled::True);
        Some(serde_json::json!({"text": text, "role": format!("{:?}", node.role()), "centre": centre, "on": on}))
    };
    serde_json::Value::from_iter(widgets.nodes.iter().filter_map(|(_, node)| describe(node))).to_string()
}

impl ApplicationHandler for Shell {
    fn resumed(&mut self, _event_loop: &ActiveEventLoop) {
        self.window.window().request_redraw();
    }

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        if matches!(cause, StartCause::ResumeTimeReached { .. }) {
            event_loop.set_control_flow(ControlFlow::Wait);
            self.window.window().request_redraw();
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _window: WindowId, event: WindowEvent) {
        match event {
            _ if event_loop.exiting() => {}
            WindowEvent::CloseRequested => {
                self.remember();
                event_loop.exit();
            }
            WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::RedrawRequested => {
                match self.redraw() {
                    Ok(next) => event_loop.set_control_flow(next.map_or(ControlFlow::Wait, ControlFlow::WaitUntil)),
                    Err(_) if self.window.gpu().was_reset() => {}
                    Err(error) => return self.finish(event_loop, Err(error)),
                }
                // Not before they have been drawn: settings that hang the GPU would do so at every launch.
                if self.memory.as_ref().is_some_and(Memory::is_due) && !self.app.is_busy() {
                    self.remember();
                }
                if let Some(session) = self.app.restart_request() {
                    let window = self.window.window();
                    let size = Some(<[u32; 2]>::from(window.inner_size()).into());
                    let position = window.outer_position().ok().map(|position| <[i32; 2]>::from(position).into());
                    self.finish(event_loop, Ok(Some(Session { size, position, ..session })));
                }
            }
            event => {
                if self.input.on_window_event(self.window.window(), &event).repaint {
                    self.window.window().request_redraw();
                }
            }
        }
    }
}
