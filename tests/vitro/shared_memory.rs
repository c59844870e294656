//! `banks`, `tile-load` and `resample`, from the command line and in the window.

use serde_json::Value;

use crate::desktop::Desktop;
use crate::support::{Sandbox, assert_shaders_are_standard, cases};

/// Runs the quick sweep, in which every case must be verified and all but `untested` claims tested.
fn quick(sandbox: &Sandbox, experiment: &str, untested: usize) -> Value {
    let record = sandbox.json(&format!("run {experiment} --quick -o result.json -o result.html"));
    for case in cases(&record) {
        assert!(case["status"] == "ok" && case["checked"] == true && case["unranked"].is_null(), "{case}");
    }
    let findings = record["findings"].as_array().unwrap();
    assert!(findings.iter().filter(|finding| finding["verdict"] == "untested").count() <= untested, "{findings:?}");
    assert!(sandbox.read("result.html").contains("<svg"));
    assert_shaders_are_standard(&record);
    record
}

#[test]
fn banks_gives_the_rule_beside_the_times_and_its_diagram_follows_the_slider() {
    let sandbox = Sandbox::new();
    let record = quick(&sandbox, "banks", 0);
    let at = |stride: u32| cases(&record).iter().find(|case| case["params"]["stride"] == stride).unwrap();
    let slowdown = at(32)["median_ms"].as_f64().unwrap() / at(1)["median_ms"].as_f64().unwrap();
    assert!((at(32)["metrics"]["slowdown"].as_f64().unwrap() / slowdown - 1.0).abs() < 1e-9);
    assert_eq!([&at(32)["metrics"]["predicted"], &at(33)["metrics"]["predicted"]], [32, 1]);

    let desktop = Desktop::start(&sandbox, "result.json --size 1280x720", &[]);
    desktop.click("Charts");
    assert!(desktop.see("2-way conflicts").text.contains("Measured: reads"));
    let [x, y] = desktop.widgets().into_iter().find(|widget| widget.role == "Slider").unwrap().centre;
    desktop.drag(1, [x as i32, y as i32], [250, 0]);
    assert!(desktop.see("32-way conflicts").text.contains("no such case"));
    desktop.click("Padding");
    desktop.see("predicts no conflicts");
}

#[test]
fn tile_load_counts_the_workgroups_that_run_at_once() {
    // Whether residency explains a cost is untested where there is no cost, and OpenCL is hidden.
    for case in cases(&quick(&Sandbox::new(), "tile-load", 2)) {
        assert!(case["metrics"]["resident_workgroups"].as_u64().unwrap() >= 1, "{case}");
    }
}

#[test]
fn resample_accounts_for_every_sample_of_the_cache() {
    let record = quick(&Sandbox::new(), "resample", 0);
    for case in cases(&record).iter().filter(|case| case["params"]["method"] == "cache") {
        let [hits, fills, fallbacks] =
            ["hits", "fills", "fallbacks"].map(|rate| case["metrics"][rate].as_f64().unwrap());
        assert!((hits + fills + fallbacks - 100.0).abs() < 1e-9, "{case}");
        assert_eq!(fallbacks > 5.0, case["params"]["coordinates"] == "random", "{case}");
    }
}

#[test]
fn a_subtly_broken_kernel_is_wrong() {
    for (arguments, file, from, to) in [
        ("banks --set memory=shared --set element=uint --set stride=2", "banks.comp", "% uint(LANES)", "% 16u"),
        ("tile-load --set loader=edges --set radius=2", "tile_load.comp", "            load(x, y);\n", ""),
        // A cache that takes any page in the slot for its own is right until two pages share one.
        (
            "resample --set method=cache --set coordinates=random --set magnification=0.25",
            "page_cache.glsl",
            "tags[current_tags + slot] == page;",
            "tags[current_tags + slot] != NO_PAGE;",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run("shaders mine").expect(0);
        sandbox.edit(&format!("mine/experiments/shared_memory/{file}"), from, to);
        let record = sandbox.run(&format!("run {arguments} --quick --glsl mine --json")).expect(1).json();
        assert!(cases(&record).iter().all(|case| case["status"] == "wrong"), "{arguments}");
    }
}

#[test]
fn a_batch_that_is_too_large_is_refused() {
    Sandbox::new().run("run resample --set length=2^20 --set rows=16384").expect(2).saying(&["`length` x `rows`"]);
}
