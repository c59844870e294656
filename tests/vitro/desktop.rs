//! The real window on a virtual X server, driven by real clicks and keys, or on a Wayland compositor.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde::Deserialize;

use crate::support::{Sandbox, wait_for};

#[derive(Clone, Debug, Deserialize)]
pub struct Widget {
    pub text: String,
    pub role: String,
    pub centre: [f64; 2],
    pub on: bool,
}

/// Killed when dropped.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Desktop<'a> {
    sandbox: &'a Sandbox,
    display: String,
    vitro: Process,
    _server: Process,
}

impl<'a> Desktop<'a> {
    /// Under Weston with no screen. Nothing can be clicked there.
    pub fn start_on_wayland(sandbox: &'a Sandbox, arguments: &str, scale: u8, environment: &[(&str, &str)]) -> Self {
        let mut server = Command::new("weston");
        server.args(["--backend=headless-backend.so", "--socket=wayland", "--no-config", "--idle-time=0"]);
        server.args(["--width=1280", "--height=900", &format!("--scale={scale}")]);
        let server = Process(server.env("XDG_RUNTIME_DIR", sandbox.path("")).stderr(Stdio::null()).spawn().unwrap());
        wait_for(|| sandbox.path("wayland").metadata().map_err(|error| format!("Weston has no socket: {error}")));
        let mut vitro = sandbox.command(arguments);
        vitro
            .env("XDG_RUNTIME_DIR", sandbox.path(""))
            .env("WAYLAND_DISPLAY", "wayland")
            .envs(environment.iter().copied());
        Self::open(sandbox, server, String::new(), &mut vitro)
    }

    pub fn start(sandbox: &'a Sandbox, arguments: &str, environment: &[(&str, &str)]) -> Self {
        let mut server = Command::new("Xvfb");
        server.args(["-displayfd", "1", "-screen", "0", "1600x1200x24", "-nolisten", "tcp", "-noreset"]);
        let mut server = Process(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let mut vitro = sandbox.command(arguments);
        vitro.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", "1").envs(environment.iter().copied());
        Self::open(sandbox, server, display, &mut vitro)
    }

    fn open(sandbox: &'a Sandbox, server: Process, display: String, vitro: &mut Command) -> Self {
        sandbox.write("widgets.json", "[]");
        let vitro = Process(vitro.env("VITRO_WIDGETS_FILE", sandbox.path("widgets.json")).spawn().unwrap());
        let desktop = Self { sandbox, display, vitro, _server: server };
        desktop.see("vitro");
        // The controls move when the scene's description appears.
        desktop.see_no("Loading");
        desktop.settle();
        desktop
    }

    pub fn xdotool(&self, arguments: &str) {
        let status =
            Command::new("xdotool").args(shlex::split(arguments).unwrap()).env("DISPLAY", &self.display).status();
        assert!(status.unwrap().success(), "xdotool {arguments}");
    }

    /// What the last frame showed.
    pub fn widgets(&self) -> Vec<Widget> {
        serde_json::from_str(&self.sandbox.read("widgets.json")).unwrap()
    }

    #[track_caller]
    fn wait<T>(&self, what: &str, mut answer: impl FnMut(&[Widget]) -> Option<T>) -> T {
        wait_for(|| {
            let widgets = self.widgets();
            let texts = || widgets.iter().map(|widget| widget.text.as_str()).collect::<Vec<_>>().join(" | ");
            answer(&widgets).ok_or_else(|| format!("waited for {what}, and the window shows: {}", texts()))
        })
    }

    /// Waits for a widget whose text contains this.
    #[track_caller]
    pub fn see(&self, text: &str) -> Widget {
        self.wait(&format!("`{text}`"), |widgets| widgets.iter().find(|widget| widget.text.contains(text)).cloned())
    }

    #[track_caller]
    pub fn see_no(&self, text: &str) {
        self.wait(&format!("the end of `{text}`"), |widgets| {
            widgets.iter().all(|widget| !widget.text.contains(text)).then_some(())
        });
    }

    /// Waits until input sent so far has been drawn.
    pub fn settle(&self) {
        let written = || std::fs::metadata(self.sandbox.path("widgets.json")).unwrap().modified().unwrap();
        for _ in 0..3 {
            let before = written();
            wait_for(|| if written() == before { Err("the window has stopped drawing".into()) } else { Ok(()) });
        }
    }

    /// Clicks the topmost control with exactly this text.
    #[track_caller]
    pub fn click(&self, text: &str) {
        let is_it = |widget: &&Widget| widget.text == text && !["Label", "TextRun"].contains(&widget.role.as_str());
        let place = || {
            let topmost =
                |widgets: &[Widget]| widgets.iter().filter(is_it).min_by_key(|own| own.centre[1] as i32).cloned();
            self.wait(&format!("a control `{text}`"), topmost).centre
        };
        // It may move while a scene or a result arrives.
        wait_for(|| {
            let [x, y] = place();
            self.xdotool(&format!("mousemove {x:.0} {y:.0}"));
            self.settle();
            if place() == [x, y] { Ok(()) } else { Err(format!("`{text}` keeps moving")) }
        });
        self.xdotool("click 1");
        self.settle();
    }

    pub fn drag(&self, button: u8, [x, y]: [i32; 2], [right, down]: [i32; 2]) {
        self.xdotool(&format!("mousemove {x} {y} mousedown {button}"));
        for step in 1..=2 {
            self.settle();
            self.xdotool(&format!("mousemove {} {}", x + right * step / 2, y + down * step / 2));
        }
        self.settle();
        self.xdotool(&format!("mouseup {button}"));
        self.settle();
    }

    /// There is no window manager to give the focus.
    pub fn keys(&self, arguments: &str) {
        self.xdotool("search --name ^vitro$ windowfocus");
        self.settle();
        self.xdotool(arguments);
        self.settle();
    }

    /// Clicks a button that asks for a file, and types the path.
    pub fn choose_file(&self, button: &str, path: &str) {
        self.click(button);
        self.see("type the path");
        self.keys(&format!("key ctrl+a type --delay 2 {path}"));
        self.click("OK");
    }

    pub fn process_id(&self) -> u32 {
        self.vitro.0.id()
    }

    fn xclip(&self, direction: &str) -> Command {
        let mut xclip = Command::new("xclip");
        xclip.args(["-selection", "clipboard", direction]).env("DISPLAY", &self.display).stderr(Stdio::null());
        xclip
    }

    pub fn clipboard(&self) -> String {
        String::from_utf8(self.xclip("-out").output().unwrap().stdout).unwrap()
    }

    /// As from a browser, with Ctrl+V.
    pub fn paste(&self, text: &str) {
        let mut xclip = self.xclip("-in").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        xclip.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        assert!(xclip.wait().unwrap().success());
        wait_for(|| if self.clipboard() == text { Ok(()) } else { Err("the clipboard has other text".into()) });
        self.keys("key ctrl+v");
    }

    /// Changes the text in the editor.
    #[track_caller]
    pub fn edit(&self, from: &str, to: &str) {
        let is_it = |widget: &&Widget| widget.role == "MultilineTextInput" && widget.text.contains(from);
        let text = self.wait(&format!("a text with `{from}`"), |widgets| widgets.iter().find(is_it).cloned()).text;
        self.xdotool("mousemove 400 160 click 1");
        self.keys("key ctrl+a");
        self.paste(&text.replace(from, to));
    }
}
