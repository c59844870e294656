//! Running vitro in a folder of its own.

use std::path::PathBuf;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;

/// Generous, since the renderer is software and tests run side by side.
const PATIENCE: Duration = Duration::from_secs(180);

/// With the variables that vitro gets in it.
pub struct Sandbox(tempfile::TempDir, pub Vec<(String, String)>);

pub struct Ran {
    pub status: Option<i32>,
    pub output: String,
    pub errors: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap(), Vec::new())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} no longer has `{from}`");
        self.write(name, text.replace(from, to));
    }

    pub fn picture(&self, name: &str) -> image::RgbImage {
        image::open(self.path(name)).unwrap().into_rgb8()
    }

    /// `arguments` is split as a shell would. There is no display, and no desktop to ask for dialogs.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_vitro"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command.env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", self.path("no-bus").display()));
        command.env("PATH", self.0.path()).env("XDG_CONFIG_HOME", self.path("config")).env("TMPDIR", self.0.path());
        // Default sweeps are then the same on every machine.
        command.env("OCL_ICD_VENDORS", self.0.path()).env("CUDA_VISIBLE_DEVICES", "");
        command.envs(self.1.iter().cloned());
        command
    }

    /// Like [`Self::run`], after a line of shell such as a `ulimit`.
    pub fn run_after(&self, prelude: &str, arguments: &str) -> Ran {
        let (vitro, mut shell) = (self.command(arguments), Command::new("/bin/bash"));
        shell.args(["-c", &format!("{prelude}; exec \"$0\" \"$@\"")]).arg(vitro.get_program()).args(vitro.get_args());
        shell.env_clear().envs(vitro.get_envs().filter_map(|(name, value)| Some((name, value?))));
        shell.current_dir(self.0.path()).output().unwrap().into()
    }

    pub fn run(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs it with `--json`, and expects success.
    pub fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).expect(0).json()
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), output: text(&output.stdout), errors: text(&output.stderr) }
    }
}

impl Ran {
    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{:.3000}", self.errors, self.output);
        self
    }

    /// Asserts that standard error has all of these.
    #[track_caller]
    pub fn saying(self, parts: &[&str]) -> Self {
        assert!(parts.iter().all(|part| self.errors.contains(part)), "{parts:?} are not all in:\n{}", self.errors);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.output).unwrap()
    }
}

pub fn cases(record: &Value) -> &[Value] {
    record["cases"].as_array().unwrap()
}

/// The largest difference between two pictures, in 8-bit steps.
pub fn steps_between(a: &image::RgbImage, b: &image::RgbImage) -> u8 {
    assert_eq!(a.dimensions(), b.dimensions());
    a.iter().zip(b.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

/// Passes every shader in a record through Khronos's reference compiler, which is stricter than Mesa.
pub fn assert_shaders_are_standard(record: &Value) {
    let sandbox = Sandbox::new();
    let sources =
        record["shaders"].as_array().unwrap().iter().flat_map(|listing| listing["sources"].as_array().unwrap());
    let mut checked = 0;
    for source in sources {
        let name = format!("shader.{}", &source["stage"].as_str().unwrap()[..4]);
        sandbox.write(&name, source["text"].as_str().unwrap());
        Ran::from(Command::new("glslangValidator").arg(sandbox.path(&name)).output().unwrap()).expect(0);
        checked += 1;
    }
    assert!(checked > 0);
}

/// Polls until there is an answer, or fails with the last reason why there is none.
#[track_caller]
pub fn wait_for<T>(mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        match attempt() {
            Ok(answer) => return answer,
            Err(reason) => assert!(started.elapsed() < PATIENCE, "{reason}"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}
