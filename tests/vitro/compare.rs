//! `vitro compare`, and the Compare tab.

use crate::desktop::Desktop;
use crate::oracle::assert_oracle_agrees;
use crate::support::{Sandbox, assert_shaders_are_standard, cases};

const TINY: &str = "--quick --size 64x36";

fn metric(case: &serde_json::Value, name: &str) -> f64 {
    case["metrics"][name].as_f64().unwrap_or_else(|| panic!("no {name} in {case}"))
}

#[test]
fn every_technique_gets_its_time_memory_and_error_and_the_page_holds_the_pictures() {
    let sandbox = Sandbox::new();
    sandbox.write("<b>&.toml", include_str!("../../scenes/crossing.toml"));
    let record = sandbox.json(&format!("compare '<b>&.toml' {TINY} --array-size 8 --max-error 0 -o page.html"));
    assert_eq!(cases(&record).len(), 15);
    for case in cases(&record) {
        let method = case["params"]["method"].as_str().unwrap();
        if method == "mlab" && case["status"] == "unsupported" {
            assert!(case["reason"].as_str().unwrap().contains("interlock"));
            continue;
        }
        assert!(case["status"] == "ok" && case["checked"] == true && case["median_ms"].is_f64(), "{case}");
        let is_right = !["moments", "weighted", "stochastic", "sorted", "unsorted"].contains(&method);
        assert_eq!(metric(case, "max_error") <= 1.0 && metric(case, "psnr") > 48.0, is_right, "{case}");
        assert!(metric(case, "gpu_bytes") > 0.0 && (is_right || metric(case, "flip") > 0.0), "{case}");
    }
    let evidence = record["findings"][0]["evidence"].as_str().unwrap();
    assert!(["tuned", "lists", "bma", "rbs", "k-buffer"].iter().any(|name| evidence.starts_with(name)), "{evidence}");
    assert_shaders_are_standard(&record);

    let page = sandbox.read("page.html");
    assert!(page.contains("one sample each") && page.contains("&lt;b&gt;&amp;") && !page.contains("<b>&"));
    assert!(page.matches("\"iVBOR").count() > 14 && !page.contains("src=\"http"));
}

#[test]
fn a_truncated_technique_is_never_named_and_an_orbit_reports_its_worst_view() {
    let sandbox = Sandbox::new();
    let truncated = sandbox
        .json(&format!("compare stack {TINY} --methods lists,peeling --array-size 4 --set pass_limit=2 --max-error 1"));
    assert!(cases(&truncated).iter().all(|case| metric(case, "max_error") > 20.0 && case["unranked"].is_string()));
    assert_eq!(truncated["findings"][0]["verdict"], "untested");

    // From behind, the order of drawing happens to be the right one.
    let behind = format!("compare close-sheets {TINY} --methods unsorted --eye 0,0,-5");
    assert!(metric(&cases(&sandbox.json(&behind))[0], "max_error") <= 1.0);
    let orbit = sandbox.json(&format!("{behind} --orbit 2"));
    let [worst] = cases(&orbit) else { panic!("{orbit}") };
    assert!(metric(worst, "max_error") > 200.0 && metric(worst, "worst_turn") == 180.0, "{worst}");
}

#[test]
fn bad_arguments_are_refused_before_anything_runs() {
    let sandbox = Sandbox::new();
    for (arguments, complaint) in [
        ("--methods weigted", "did you mean `weighted`"),
        ("--max-error 2", "from 0 to 1"),
        ("--orbit 0", "--orbit"),
        ("--set moments=5", "4, 6, 8"),
        ("--set size=8x8,9x9", "one value for `size`"),
        ("-o page.pdf", ".html"),
    ] {
        sandbox.run(&format!("compare {arguments}")).expect(2).saying(&[complaint]);
    }
}

#[test]
fn both_peelings_satisfy_the_oracle() {
    ["peeling", "dual-peeling"].into_iter().for_each(|method| assert_oracle_agrees(method, 40));
}

#[test]
fn techniques_without_storage_draw_the_same_on_opengl_3_3() {
    let sandbox = Sandbox::new();
    let arguments = format!(
        "compare crossing {TINY} --methods peeling,dual-peeling,moments,weighted,stochastic,sorted,k-buffer --set moments=8 --json"
    );
    let mut on_old = sandbox.command(&arguments);
    on_old.env("MESA_GL_VERSION_OVERRIDE", "3.3").env("MESA_EXTENSION_OVERRIDE", "-GL_ARB_clip_control");
    let old = crate::support::Ran::from(on_old.output().unwrap()).expect(0).json();
    if !old["device"]["version"].as_str().unwrap().starts_with("3.3") {
        return crate::skip::skip("only Mesa can be held to OpenGL 3.3");
    }
    for (old, new) in cases(&old).iter().zip(cases(&sandbox.run(&arguments).expect(0).json())) {
        match old["params"]["method"] == "k-buffer" {
            true => assert_eq!(old["status"], "unsupported"),
            false => assert!((metric(old, "max_error") - metric(new, "max_error")).abs() <= 2.0, "{old}\n{new}"),
        }
    }
}

#[test]
fn the_tab_inspects_a_pixel_and_saves_a_set_up_that_compare_reads() {
    let sandbox = Sandbox::new();
    let arguments = "close-sheets --size 900x640 --tab compare --method peeling --set pass_limit=1";
    let desktop = Desktop::start(&sandbox, arguments, &[]);
    for text in ["weighted  (B)", "2 FRAGMENTS", "2 dropped by A: back", "0.990    1.00%", "MiB · FLIP 0."] {
        desktop.see(text);
    }
    desktop.xdotool("mousemove 330 330 click 1");
    desktop.see("0 FRAGMENTS");
    // The wipe's line takes the drag, so the camera stays and nothing is drawn again.
    desktop.drag(1, [600, 330], [-80, 0]);
    desktop.xdotool("mousemove 600 240 click 1");
    desktop.see("PIXEL 300, 201: 2 FRAGMENTS");
    desktop.click("grid");
    desktop.see("needs fragment shader interlock");

    for control in ["Parts (2)", "back"] {
        desktop.click(control);
    }
    desktop.see("1 FRAGMENT");
    desktop.choose_file("Save set-up…", "one-sheet");
    desktop.see("Saved one-sheet.toml");
    desktop.click("Transparency");
    assert!(!desktop.widgets().iter().any(|widget| widget.text.contains("Loading")));
    let record = sandbox.json(&format!("compare one-sheet.toml {TINY} --methods weighted"));
    assert!(metric(&cases(&record)[0], "deepest") == 1.0 && metric(&cases(&record)[0], "max_error") <= 1.0);
}

#[test]
fn stochastic_accumulates_while_the_camera_rests() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, "crossing --size 500x400 --method stochastic", &[]);
    let frames = || desktop.see("Frames accumulated").text.rsplit(' ').next().unwrap().parse::<u32>().unwrap();
    crate::support::wait_for(|| if frames() >= 40 { Ok(()) } else { Err("too few frames".into()) });
    desktop.drag(1, [400, 150], [30, 0]);
    assert!(frames() < 40);
}
