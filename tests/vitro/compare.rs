//! `vitro compare`, and the Compare tab.

use crate::desktop::Desktop;
use crate::oracle::assert_oracle_agrees;
use crate::support::{Sandbox, assert_shaders_are_standard, cases};

const TINY: &str = "--quick --size 64x36";

fn metric(case: &serde_json::Value, name: &str) -> f64 {
    case["metrics"][name].as_f64().unwrap_or_else(|| panic!("no {name} in {case}"))
}

fn evidence(record: &serde_json::Value) -> &str {
    record["findings"][0]["evidence"].as_str().unwrap()
}

/// Two sheets, with the near one drawn first.
fn sheets(distance: u32, colours: [&str; 2]) -> String {
    let sheet = |colour, z| {
        format!(
            "[[object]]\ngenerator = 'pane'\nunlit = true\ncolour = '{colour}'\nopacity = 0.8\ntranslate = [0, 0, {z}]\n"
        )
    };
    let camera = format!("format = 1\n[camera]\neye = [0, 0, {distance}]\ntarget = [0, 0, 0]\nfov = 30\n");
    camera + &sheet(colours[0], 0.5) + &sheet(colours[1], 0.0)
}

#[test]
fn every_technique_gets_its_time_memory_and_error_and_the_page_holds_the_pictures() {
    let sandbox = Sandbox::new();
    sandbox.write("<b>&.toml", include_str!("../../scenes/crossing.toml"));
    let record = sandbox.json(&format!("compare '<b>&.toml' {TINY} --array-size 8 --max-error 0 -o page.html"));
    assert_eq!(cases(&record).len(), 36);
    for case in cases(&record) {
        let method = case["params"]["method"].as_str().unwrap();
        if method == "mlab" && case["status"] == "unsupported" {
            assert!(case["reason"].as_str().unwrap().contains("interlock"));
            continue;
        }
        assert!(case["status"] == "ok" && case["checked"] == true && case["median_ms"].is_f64(), "{case}");
        let is_right =
            ["tuned", "binned", "lists", "bma", "rbs", "peeling", "dual-peeling", "k-buffer", "mlab"].contains(&method);
        assert_eq!(metric(case, "max_error") <= 1.0 && metric(case, "psnr") > 48.0, is_right, "{case}");
        assert!(metric(case, "gpu_bytes") > 0.0 && (is_right || metric(case, "flip") > 0.0), "{case}");
    }
    let winner = cases(&record).iter().find(|case| case["params"] == record["winner"]).unwrap();
    assert!(metric(winner, "within_error") == 1.0 && metric(winner, "max_error") <= 2.0, "{winner}");
    assert!(evidence(&record).starts_with(winner["metrics"]["technique"].as_str().unwrap()));
    assert!(!evidence(&record).contains("too plain") && metric(&cases(&record)[0], "compute_advantage") > 0.0);
    assert_shaders_are_standard(&record);

    let page = sandbox.read("page.html");
    assert!(page.contains("&lt;b&gt;&amp;") && !page.contains("<b>&"));
    assert!(page.matches("\"iVBOR").count() > 10 && !page.contains("src=\"http"));
}

#[test]
fn who_passes_does_not_depend_on_the_distance_and_a_plain_or_empty_view_is_called_so() {
    let sandbox = Sandbox::new();
    for distance in [4, 60] {
        sandbox.write("two.toml", sheets(distance, ["ff0000", "0000ff"]));
        let record = sandbox.json("compare two.toml --quick --methods peeling,unsorted");
        let within = Vec::from_iter(cases(&record).iter().map(|case| metric(case, "within_error")));
        assert!(within == [1.0, 0.0] && record["winner"]["method"] == "peeling", "{distance}: {}", evidence(&record));
    }
    sandbox.write("plain.toml", sheets(4, ["ff0000"; 2]));
    let compared = |more: &str| sandbox.json(&format!("compare plain.toml {TINY} --methods unsorted {more}"));
    let [plain, marked, empty] = ["", "--colour-by part", "--target 0,0,9"].map(compared);
    assert!(plain["winner"]["method"] == "unsorted" && evidence(&plain).contains("too plain"), "{}", evidence(&plain));
    assert!(evidence(&marked).contains("The nearest is unsorted") && !evidence(&marked).contains("too plain"));
    assert!(evidence(&empty).starts_with("No transparent fragment is in view"));
    assert!([marked, empty].iter().all(|record| record.get("winner").is_some_and(|winner| winner.is_null())));
}

#[test]
fn flicker_finds_popping_and_not_a_steady_error() {
    let sandbox = Sandbox::new();
    // The centres of these two triangles are equally far, so the least turn decides their order.
    let triangles = "usemtl a\nv -2 -1 0.2\nv 1 -1 0.2\nv -0.5 2 0.2\nf 1 2 3\nv -1 -1 -0.4\nv 2 -1 0.8\nv 0.5 2 0.2\no b\nusemtl b\nf 4 5 6\n";
    sandbox.write("two.obj", triangles);
    let view = "--eye 0,0,8 --target 0,0,0 --opacity 0.8 --colour-by part";
    let record = sandbox.json(&format!("compare two.obj {TINY} {view} --methods tuned,sorted,unsorted --motion 4"));
    let flicker = Vec::from_iter(cases(&record).iter().map(|case| metric(case, "flicker")));
    assert!(flicker[0] == 0.0 && flicker[1] > 5.0 && flicker[2] < flicker[1] / 10.0, "{flicker:?}");
    assert!(metric(&cases(&record)[2], "flip_covered") > 0.05);
}

#[test]
fn lists_of_sizes_and_opacities_get_charts_and_a_stored_comparison_keeps_its_pictures() {
    let sandbox = Sandbox::new();
    let record =
        sandbox.json("compare stack --quick --methods unsorted --size 64x36,32x18 --opacity 0.05,0.9 -o r.json");
    let errors = Vec::from_iter(cases(&record).iter().map(|case| metric(case, "flip_covered")));
    assert!(
        errors.len() == 4 && errors[1] > errors[0] && record["findings"].as_array().unwrap().len() == 6,
        "{errors:?}"
    );
    sandbox.run("report r.json -o page.html").expect(0);
    let page = sandbox.read("page.html");
    assert!(["Time by size", "Error by opacity", "\"iVBOR"].iter().all(|part| page.contains(part)));

    let mut forged = record.clone();
    forged["pictures"][0] = "\"];alert(1)//".into();
    sandbox.write("forged.json", forged.to_string());
    sandbox.run("report forged.json -o page.html").expect(0);
    assert!(!sandbox.read("page.html").contains("alert(1)"));
}

#[test]
fn a_cap_is_ranked_by_its_error_and_an_orbit_reports_its_worst_view() {
    let sandbox = Sandbox::new();
    let capped = sandbox
        .json(&format!("compare stack {TINY} --methods lists,peeling --array-size 4 --set pass_limit=2 --max-error 1"));
    assert!(cases(&capped).iter().all(|case| metric(case, "max_error") > 20.0 && metric(case, "within_error") == 1.0));
    assert!(["lists array_size=4", "peeling pass_limit=2"].iter().all(|name| evidence(&capped).contains(name)));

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
        ("--set turn=8,9", "one value for `turn`"),
        ("--opacity 0,5", "with a point"),
        ("--max-memory 0", "above zero"),
        ("--motion 1", "--motion"),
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
        "compare crossing {TINY} --methods peeling,dual-peeling,moments,weighted,stochastic,sorted,k-buffer --set moments=8 --set precision=single --set weight=eq9 --set layers=8 --json"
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
    for text in ["weighted  (B)", "2 FRAGMENTS", "2 dropped by A: back", "0.990   1.00%", "MiB · FLIP 0."] {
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
fn the_tab_measures_against_a_sound_reference_and_its_report_opens_again() {
    let sandbox = Sandbox::new();
    sandbox.write("two.toml", sheets(4, ["ff0000", "0000ff"]));
    // This spoils every exact technique, `tuned` among them.
    sandbox.write(
        "mine/oit/layers.glsl",
        include_str!("../../glsl/oit/layers.glsl")
            .replace("transmittance -= weight;", "transmittance -= 0.2 * weight;"),
    );
    let desktop = Desktop::start(&sandbox, "two.toml --size 720x480 --against peeling --glsl mine", &[]);
    let flip_of = |name: &str| {
        let widgets = desktop.widgets();
        let caption = widgets.iter().find(|widget| widget.text.starts_with(name))?;
        let is_below = |widget: &&crate::desktop::Widget| {
            widget.centre[1] > caption.centre[1] && (widget.centre[0] - caption.centre[0]).abs() < 110.0
        };
        widgets.iter().filter(is_below).find_map(|widget| widget.text.split_once("· FLIP ")?.1.parse::<f64>().ok())
    };
    let errors =
        crate::support::wait_for(|| flip_of("tuned  (A)").zip(flip_of("peeling  (B)")).ok_or("no errors yet".into()));
    assert!(errors.0 > 0.1 && errors.1 == 0.0, "{errors:?}");

    for control in ["Quick", "Measure"] {
        desktop.click(control);
    }
    desktop.see("round 2");
    desktop.click("Stop");
    desktop.see("The run was interrupted");
    desktop.see("(wrong)");
    desktop.choose_file("Save report…", "r.json");
    desktop.see("Saved r.json");
    drop(desktop);

    let desktop = Desktop::start(&sandbox, "r.json --size 900x640", &[]);
    for text in ["FLIP ERROR BY MEASURED TIME", "The fastest technique within a FLIP error of 0.01", "worst region"] {
        desktop.see(text);
    }
    desktop.click("pair");
    desktop.choose_file("Save picture…", "both");
    desktop.see("Saved both.png");
    let both = image::open(sandbox.path("both.png")).unwrap().into_rgb8();
    let [left, right] = [1, 3].map(|quarter| both.get_pixel(both.width() * quarter / 4, both.height() / 2));
    assert!(left != right && left[0] > 100, "{left:?} {right:?}");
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
