//! Prints vitro's speed beside the best known implementations: `cargo bench --bench speed [-- FOLDER | SEED]`.
//!
//! FOLDER holds `shallow.obj`, `hair.obj` and `deep.obj`; without it they are generated. `VITRO` names another binary.

mod scenes;

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// Knowles, Leach and Zambetta's implementation (`pknowles/oit`) on an NVIDIA H200 with driver 580.178.04, in
/// milliseconds for each scene. They are quoted, and compare only with a run on that card.
const PEER_FRAMES: [f64; 3] = [3.24, 16.2, 94.5];
const PEER_RESOLVES: [(&str, [f64; 3]); 3] =
    [("lists", [1.42, 17.9, 350.0]), ("bma", [1.89, 17.1, 344.0]), ("rbs", [1.52, 8.17, 65.8])];
const PEER_BYTES_A_FRAGMENT: f64 = 14.6;
/// That card's multiprocessors, and those of them that shade fragments.
const MULTIPROCESSORS: [f64; 2] = [132.0, 4.0];
const VIEW: &str = "--eye 0,0,3 --target 0,0,0 --fov 45 --opacity 0.1";

struct Bench {
    scratch: tempfile::TempDir,
    scenes: PathBuf,
}

/// One checked, untruncated case.
struct Case(Value);

impl Case {
    fn of(record: &Value) -> Result<Self> {
        let case = &record["cases"][0];
        ensure!(
            case["status"] == "ok" && case["checked"] == true && case["unranked"].is_null(),
            "not a valid result: {case}"
        );
        Ok(Self(case.clone()))
    }

    fn number(&self, pointer: &str) -> f64 {
        self.0.pointer(pointer).and_then(Value::as_f64).unwrap_or(f64::NAN)
    }

    fn ms(&self) -> f64 {
        self.number("/median_ms")
    }

    fn pass(&self, name: &str) -> f64 {
        self.number(&format!("/passes/{name}"))
    }

    /// The time that one multiprocessor of the peer's card spends on a fragment.
    fn picoseconds(&self) -> f64 {
        let drawing = self.0["passes"]["capture"].as_f64().unwrap_or(0.0);
        ((self.ms() - drawing) * MULTIPROCESSORS[0] + drawing * MULTIPROCESSORS[1]) * 1e9 / self.metric("fragments")
    }

    fn metric(&self, name: &str) -> f64 {
        self.number(&format!("/metrics/{name}"))
    }
}

fn main() -> Result<()> {
    let argument = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let seed = argument.as_ref().map_or(Some(1), |argument| argument.parse().ok());
    let scratch = tempfile::tempdir()?;
    let compiling_cub = compile_cub(scratch.path());
    for name in scenes::NAMES.into_iter().filter(|_| seed.is_some()).chain([scenes::TENTH]) {
        scenes::write(scratch.path(), name, seed.unwrap_or(1))?;
    }
    let scenes = argument.filter(|_| seed.is_none()).map_or(scratch.path().to_owned(), PathBuf::from).canonicalize()?;
    let bench = Bench { scratch, scenes };

    let device = &bench.json("info", None)?["devices"][0];
    println!(
        "{} with OpenGL {}\n\n| What | vitro | Baseline | Ratio |\n|---|---|---|---|",
        device["renderer"], device["version"]
    );
    bench.transparency()?;
    bench.expansion(compiling_cub)?;
    bench.waiting()
}

fn row(what: &str, ours: f64, unit: &str, baseline: Option<(&str, f64)>) {
    let baseline =
        baseline.map_or(" |".into(), |(whose, theirs)| format!("{whose}: {theirs:.3} {unit} | {:.2}", ours / theirs));
    println!("| {what} | {ours:.3} {unit} | {baseline} |");
}

impl Bench {
    fn vitro(&self, arguments: &str, scene: Option<&Path>) -> Result<Output> {
        let program =
            std::env::var_os("VITRO").map_or(env!("CARGO_BIN_EXE_vitro").into(), PathBuf::from).canonicalize()?;
        let output =
            Command::new(program).args(arguments.split(' ')).args(scene).current_dir(&self.scratch).output()?;
        ensure!(output.status.success(), "vitro {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(output)
    }

    fn json(&self, arguments: &str, scene: Option<&Path>) -> Result<Value> {
        Ok(serde_json::from_slice(&self.vitro(&format!("{arguments} --json"), scene)?.stdout)?)
    }

    fn path(&self, scene: &str) -> PathBuf {
        if scene == scenes::TENTH { self.scratch.path() } else { &self.scenes }.join(format!("{scene}.obj"))
    }

    fn render(&self, scene: &str, options: &str) -> Result<Case> {
        Case::of(&self.json(&format!("render {VIEW} {options}"), Some(&self.path(scene)))?)
    }

    fn transparency(&self) -> Result<()> {
        for (index, scene) in scenes::NAMES.into_iter().enumerate() {
            let tuned = self.render(scene, "--method tuned")?;
            let array = format!("--array-size {}", (tuned.metric("deepest") as u32).next_power_of_two());
            let rbs = self.render(scene, &format!("--method rbs --stage compute {array}"))?;
            let (resolve, rbs_resolve) = (tuned.pass("resolve"), Some(("rbs in compute", rbs.pass("resolve"))));
            row(&format!("{scene}: tuned, frame"), tuned.ms(), "ms", Some(("the peer's best", PEER_FRAMES[index])));
            row(&format!("{scene}: tuned, frame"), tuned.ms(), "ms", Some(("rbs in compute", rbs.ms())));
            let smooth = self.render(scene, "--method tuned --msaa 4")?;
            row(&format!("{scene}: tuned, frame of 4 samples"), smooth.ms(), "ms", Some(("of 1", tuned.ms())));
            row(&format!("{scene}: tuned, capture"), tuned.pass("capture"), "ms", Some(("rbs", rbs.pass("capture"))));
            row(&format!("{scene}: tuned, resolve"), resolve, "ms", rbs_resolve);
            row(&format!("{scene}: tuned, gather and resolve"), resolve + tuned.pass("gather"), "ms", rbs_resolve);
            for (method, peer) in PEER_RESOLVES {
                let resolve = self.render(scene, &format!("--method {method} {array}"))?.pass("resolve");
                row(&format!("{scene}: {method}, fragment resolve"), resolve, "ms", Some(("the peer's", peer[index])));
            }
            let binned = self.render(scene, "--method binned")?;
            row(&format!("{scene}: binned, frame"), binned.ms(), "ms", Some(("tuned", tuned.ms())));
            for pass in ["setup", "bin", "resolve"] {
                row(&format!("{scene}: binned, {pass}"), binned.pass(pass), "ms", None);
            }
            let what = format!("{scene}: binned, a fragment on one multiprocessor, if this is the peer's card");
            row(&what, binned.picoseconds(), "ps", Some(("tuned", tuned.picoseconds())));
            if scene == "deep" {
                self.scaling("tuned", &tuned)?;
                self.scaling("binned", &binned)?;
            }
        }
        Ok(())
    }

    fn scaling(&self, method: &str, deep: &Case) -> Result<()> {
        let bytes = deep.metric("gpu_bytes") / deep.metric("fragments");
        row(&format!("deep: {method}, memory a fragment"), bytes, "bytes", Some(("the peer's", PEER_BYTES_A_FRAGMENT)));
        let larger = self.render("deep", &format!("--method {method} --size 3840x2160"))?;
        let tenth = self.render(scenes::TENTH, &format!("--method {method}"))?;
        for (what, more, less) in [("4 times the pixels", &larger, deep), ("10 times the cards", deep, &tenth)] {
            let fragments = Some(("fragments", more.metric("fragments") / less.metric("fragments")));
            row(&format!("deep: {method}, {what}, time"), more.ms() / less.ms(), "times", fragments);
            row(
                &format!("deep: {method}, {what}, memory"),
                more.metric("gpu_bytes") / less.metric("gpu_bytes"),
                "times",
                fragments,
            );
        }
        Ok(())
    }

    fn expansion(&self, compiling_cub: Option<Child>) -> Result<()> {
        let what = "expansion by scan, 2^26 inputs";
        let record =
            self.json("run expansion --quick --set method=scan --set inputs=2^26 --set counts=random", None)?;
        let Ok(scan) = Case::of(&record) else {
            println!("| {what} | {} | | |", record["cases"][0]["reason"]);
            return Ok(());
        };
        let Some(mut compiling) = compiling_cub else {
            row(&format!("{what} (no nvcc, so no CUB)"), scan.ms(), "ms", None);
            return Ok(());
        };
        ensure!(compiling.wait()?.success(), "the CUB baseline did not compile");
        let cub = Command::new(self.scratch.path().join("cub")).stderr(Stdio::inherit()).output()?;
        ensure!(cub.status.success(), "the CUB baseline failed");
        for (whose, ms) in
            ["CUB and a scatter", "a copy"].into_iter().zip(String::from_utf8(cub.stdout)?.split_whitespace())
        {
            row(what, scan.ms(), "ms", Some((whose, ms.parse()?)));
        }
        Ok(())
    }

    fn waiting(&self) -> Result<()> {
        let first_frame = || -> Result<f64> {
            let said = String::from_utf8(self.vitro("view --screenshot window.png", None)?.stderr)?;
            let line = said.lines().find_map(|line| line.strip_prefix("first frame: ")).context("no time was given")?;
            Ok(line.trim_end_matches(" s after launch").parse()?)
        };
        row("From launch to the first frame, off screen", median_of_five(first_frame)?, "s", None);
        let load = || {
            let started = Instant::now();
            self.vitro("info", Some(&self.path("hair"))).map(|_| started.elapsed().as_secs_f64())
        };
        row("Loading hair.obj", median_of_five(load)?, "s", None);
        Ok(())
    }
}

/// After one more run, which warms the caches.
fn median_of_five(seconds: impl Fn() -> Result<f64>) -> Result<f64> {
    seconds()?;
    let mut times = (0..5).map(|_| seconds()).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[2])
}

/// `None` without nvcc.
fn compile_cub(folder: &Path) -> Option<Child> {
    std::fs::write(folder.join("cub.cu"), include_str!("cub_expansion.cu")).ok()?;
    Command::new("nvcc").args(["-O3", "-arch=native", "-o", "cub", "cub.cu"]).current_dir(folder).spawn().ok()
}
