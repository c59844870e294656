//! The whole window without a display, through long use and faults of the GPU.

use std::time::{Duration, Instant};

use egui::{Pos2, RawInput, Rect, Vec2, vec2};

use super::{App, Session, Tab, theme};
use crate::gpu::{Gpu, testing};
use crate::oit::{Method, Methods, Settings};

const PATIENCE: Duration = Duration::from_secs(180);

struct Driver {
    app: App,
    context: egui::Context,
    size: Vec2,
}

impl Driver {
    fn new() -> Self {
        let mut session = Session::default();
        session.selection.settings = Settings::of(&Method::named("lists").unwrap()).with("array_size", 8);
        let app = App::new(&Gpu::headless(None).unwrap(), session, None).unwrap();
        let mut driver = Self { app, context: theme::context(), size: vec2(800.0, 500.0) };
        driver.settle();
        driver
    }

    fn frame(&mut self) {
        let mut input =
            RawInput { screen_rect: Some(Rect::from_min_size(Pos2::ZERO, self.size)), ..RawInput::default() };
        // Few pixels, since the renderer is software.
        input.viewports.entry(egui::ViewportId::ROOT).or_default().native_pixels_per_point = Some(0.25);
        self.context.run_ui(input, |ui| self.app.show(ui)).textures_delta.clear();
    }

    fn settle(&mut self) {
        let started = Instant::now();
        self.frame();
        while self.app.is_busy() {
            assert!(started.elapsed() < PATIENCE);
            self.app.bench.gpu.finish();
            self.frame();
        }
    }

    fn errors(&self) -> [Option<&str>; 2] {
        [self.app.subject.error.as_deref(), self.app.transparency.error()]
    }

    /// Ends as it begins, with a hundred changes in between.
    fn tour(&mut self, random: &mut fastrand::Rng) {
        let (size, selection) = (self.size, self.app.subject.selection.clone());
        let capabilities = self.app.bench.gpu.capabilities();
        let mut methods =
            Vec::from_iter(Methods::built_in().iter().filter(|method| capabilities.has(method.needs)).cloned());
        for change in 0..100 {
            match methods.pop_if(|_| change % 7 == 0) {
                Some(method) => self.app.subject.selection.settings.method = method,
                None if change % 3 == 0 => self.app.subject.open(["twice", "crossing", "sandwich"][random.usize(..3)]),
                None => self.size = vec2(random.u16(720..900).into(), random.u16(480..600).into()),
            }
            self.settle();
            assert_eq!(self.errors(), [None, None], "change {change}");
        }
        self.app.subject.open(&selection.scene);
        (self.size, self.app.subject.selection.settings) = (size, selection.settings);
        self.settle();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_thousand_changes_of_scene_size_and_method_leak_nothing() {
    // Memory is counted for the whole process, so the test runs again in one of its own.
    const ALONE: &str = "VITRO_TEST_RUNS_ALONE";
    if std::env::var_os(ALONE).is_none() {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let ran = again.args(["--exact", std::thread::current().name().unwrap()]).env(ALONE, "1").output().unwrap();
        let said = String::from_utf8_lossy(&ran.stdout);
        return assert!(ran.status.success() && said.contains("1 passed"), "{said}");
    }
    let resident_mib = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap().parse::<u64>().unwrap() >> 10
    };
    let (mut driver, mut random) = (Driver::new(), fastrand::Rng::with_seed(1));
    driver.tour(&mut random);
    let (objects, memory) = (testing::living_objects(&driver.app.bench.gpu), resident_mib());
    assert!(objects["Buffer"] > 0 && objects["Program"] > 0 && objects["VertexArray"] > 0, "{objects:?}");
    (0..10).for_each(|_| driver.tour(&mut random));
    assert_eq!(testing::living_objects(&driver.app.bench.gpu), objects);
    println!("from {memory} to {} MiB", resident_mib());
    assert!(resident_mib() < memory + 16);
}

#[test]
fn every_tab_survives_a_window_of_no_size() {
    let mut driver = Driver::new();
    for &tab in <Tab as clap::ValueEnum>::value_variants() {
        driver.app.session.tab = tab;
        for size in [Vec2::ZERO, Vec2::ONE, vec2(900.0, 1.0), vec2(1.0, 700.0), vec2(800.0, 500.0)] {
            driver.size = size;
            (0..3).for_each(|_| driver.frame());
        }
        assert_eq!(driver.errors(), [None, None], "{tab}");
        assert!(driver.app.expansion.error().or(driver.app.ping_pong.error()).is_none(), "{tab}");
    }
}

#[test]
fn running_out_of_memory_in_a_frame_is_said_and_the_next_scene_is_drawn() {
    let mut driver = Driver::new();
    testing::run_out_of_memory();
    let started = Instant::now();
    while driver.errors()[1].is_none() && started.elapsed() < PATIENCE {
        driver.frame();
    }
    assert!(driver.errors()[1].unwrap().contains("the GPU ran out of memory"));
    driver.app.subject.open("crossing");
    driver.settle();
    assert_eq!(driver.errors(), [None, None]);
}

#[test]
fn a_scene_that_does_not_fit_in_memory_leaves_the_last_one() {
    let Driver { app: App { mut subject, .. }, context, .. } = Driver::new();
    testing::run_out_of_memory();
    subject.open("twice");
    while subject.is_loading() {
        subject.advance(&context);
    }
    assert!(subject.error.unwrap().contains("the GPU ran out of memory"));
    assert!(subject.surfaces.is_some() && subject.selection.scene == crate::scene::DEFAULT);
}

#[test]
fn a_lost_context_restarts_the_window_with_its_view_and_results() {
    let mut driver = Driver::new();
    driver.app.experiments.open("tests/fixtures/format-1/result.json".as_ref()).unwrap();
    assert!(driver.app.restart_request().is_none());
    testing::lose_context();
    driver.frame();
    let session = driver.app.restart_request().unwrap();
    assert!(session.after_reset && session.selection.view == driver.app.subject.selection.view);
    let kept = crate::measure::Record::read(&session.results[0]).unwrap();
    driver.app.session.after_reset = true;
    assert_eq!(driver.app.restart_request().unwrap().selection.settings, Settings::default());
    std::fs::remove_file(&session.results[0]).unwrap();
    assert_eq!(kept, crate::measure::Record::read("tests/fixtures/format-1/result.json".as_ref()).unwrap());
}
