//! A real renderer's conditions, from scene files, the command line and the window.

use std::collections::BTreeSet;

use serde_json::json;

use crate::desktop::Desktop;
use crate::support::{Sandbox, cases, steps_between, wait_for};
use crate::user_files::in_project;

fn fixture(name: &str) -> String {
    in_project(&format!("tests/fixtures/conditions/{name}"))
}

fn rendered(sandbox: &Sandbox, arguments: &str) -> image::RgbaImage {
    sandbox.run(&format!("render {arguments} --size 64x64 -o a.png")).expect(0);
    image::open(sandbox.path("a.png")).unwrap().into_rgba8()
}

#[test]
fn the_fixtures_give_their_answers() {
    let sandbox = Sandbox::new();
    let picture = |name: &str, options: &str| rendered(&sandbox, &format!("{} {options}", fixture(name)));
    assert_eq!(picture("three-blends.toml", "")[(32, 32)].0, [188, 188, 160, 255]);
    for options in ["", "--method peeling", "--method k-buffer"] {
        assert_eq!(picture("bright.toml", options)[(32, 32)].0, [170, 124, 0, 255]);
    }
    // 0.4 and 0.2, doubled, and then each over itself and one.
    assert_eq!(picture("bright.toml", "--exposure 1 --tone-map reinhard")[(32, 32)].0, [178, 146, 0, 255]);
    let shades = BTreeSet::from_iter(picture("edge.toml", "--msaa 4").pixels().map(|pixel| pixel[0]));
    assert_eq!(Vec::from_iter(shades), [0, 99, 137, 165, 188]);
    let clear = picture("edge.toml", "--background none");
    assert_eq!([clear[(32, 32)].0, clear[(0, 0)].0], [[255, 255, 255, 128], [0; 4]]);
    // Half of white is mapped as white is, and light does not change what is covered.
    for (options, level) in [("--exposure 1", 255), ("--tone-map reinhard", 188), ("--emissive 3,3,3", 255)] {
        let toned = picture("edge.toml", &format!("--background none {options}"));
        assert_eq!(toned[(32, 32)].0, [level, level, level, 128], "{options}");
    }
    assert!(picture("halo.toml", "--msaa 4").iter().all(|level| *level >= 250));
    for (name, counts, pixels) in [("lines.obj", [0, 3, 0], None), ("cloud.ply", [0, 0, 3], Some(75))] {
        let info = sandbox.json(&format!("info {}", fixture(name)));
        assert_eq!(json!(["triangles", "lines", "points"].map(|shape| &info[shape])), json!(counts));
        let drawn = picture(name, "--background none --point-size 5").pixels().filter(|pixel| pixel[3] > 0).count();
        assert!(pixels.map_or(drawn > 50, |pixels| drawn == pixels), "{name}: {drawn}");
    }
}

const FACING: &str = "background = '000000'\ncamera = { eye = [0, 0, 3], target = [0, 0, 0] }";

#[test]
fn the_later_of_two_points_or_lines_at_one_depth_is_on_top() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.obj", "v -1 0 0 0 0 1\nv 1 0 0 0 0 1\nv 0 -1 0 1 0 0\nv 0 1 0 1 0 0\nv 0 0 0 0 0 1\nv 0 0 0 1 0 0\n");
    let (vertices, keys) =
        (sandbox.read("a.obj"), "line_width = 6\npoint_size = 6\n[[object]]\nmodel = 'a.obj'\nunlit = true");
    sandbox.write("a.toml", format!("format = 1\nopacity = 0.5\n{FACING}\n{keys}"));
    for [blue, red] in [["l 1 2", "l 3 4"], ["p 5", "p 6"]] {
        for (first, last, expected) in [(blue, red, [188, 0, 137, 255]), (red, blue, [137, 0, 188, 255])] {
            sandbox.write("a.obj", format!("{vertices}{first}\n{last}\n"));
            let picture = rendered(&sandbox, "a.toml");
            assert!((30..34).all(|at| picture[(at, at)].0 == expected), "{first}, {last}: {:?}", picture[(32, 32)]);
        }
    }
}

#[test]
fn an_objects_key_goes_before_the_files_and_an_option_before_both() {
    let sandbox = Sandbox::new();
    let pane = "[[object]]\ngenerator = 'pane'\nunlit = true\ncolour = '000000'\nopacity = 0.5";
    let objects = format!("{pane}\nblend = 'over'\nemissive = [1, 0, 0]\n{pane}\ntranslate = [0, 0, -1]");
    sandbox.write("a.toml", format!("format = 1\nblend = 'add'\nemissive = [0, 1, 0]\n{FACING}\n{objects}"));
    for (options, expected) in [("", [188, 137, 0, 255]), ("--emissive 0,0,1", [0, 0, 225, 255])] {
        assert_eq!(rendered(&sandbox, &format!("a.toml {options}"))[(32, 32)].0, expected, "{options}");
    }
}

#[test]
fn samples_are_right_at_the_edges_of_a_frames_parts_and_the_window_takes_blend_modes() {
    let sandbox = Sandbox::new();
    let [whole, parts] = [1536, 1].map(|mib| {
        let record = sandbox.json(&format!("render spheres --msaa 4 --set memory_mib={mib} --size 160x90 -o a.png"));
        assert_eq!(cases(&record)[0]["metrics"]["parts"] != 1, mib == 1);
        sandbox.picture("a.png")
    });
    assert_eq!(steps_between(&whole, &parts), 0);
    sandbox.run("view filters --size 640x480 --screenshot a.png").expect(0);
}

#[test]
fn what_cannot_be_done_is_said() {
    let sandbox = Sandbox::new();
    sandbox.write("bad.toml", "format = 1\nmsaa = 3\n[[object]]\ngenerator = 'pane'");
    for name in ["a.fbx", "a.3mf", "a.vtp", "a.STEP", "a.usdz", "a.splat"] {
        sandbox.write(name, "anything");
    }
    sandbox.run("new mine.toml --from weighted").expect(0);
    sandbox.edit("mine.toml", "conditions = [\"msaa\", \"background\"]", "");
    sandbox.run("shaders old").expect(0);
    sandbox.write("old/oit/surface.glsl", sandbox.read("old/oit/surface.glsl").replace("PIXEL_SAMPLES", "0"));
    for (arguments, status, said) in [
        ("bad.toml", 2, &["bad.toml", "line 2", "`msaa` is 1, 2, 4 or 8"][..]),
        ("--msaa 3", 2, &["msaa"]),
        ("--exposure nan", 2, &["`exposure` is from"]),
        ("--line-width 0", 2, &["a line's width"]),
        ("--emissive 1,2", 2, &["red, green and blue"]),
        ("filters --method weighted", 3, &["`weighted` does not handle surfaces that add"]),
        ("edges --method peeling", 3, &["multisampling"]),
        ("cut-out --method mine.toml", 3, &["`conditions` lack \"background\""]),
        ("lamps --glsl old", 1, &["an earlier release"]),
        ("a.fbx", 2, &["Autodesk's FBX", "Blender"]),
        ("a.3mf", 2, &["3D printing", "assimp"]),
        ("a.vtp", 2, &["VTK", "ParaView"]),
        ("a.STEP", 2, &["STEP", "FreeCAD"]),
        ("a.usdz", 2, &["USD", "Blender"]),
        ("a.splat", 2, &["Gaussian splats", "To convert it"]),
    ] {
        sandbox.run(&format!("render {arguments} --size 16x16")).expect(status).saying(said);
    }
    // What comes with vitro's shaders needs no word in the file.
    let [mine, ours] = ["mine.toml", "weighted"].map(|name| {
        sandbox
            .run(&format!(
                "render streamlines --shading 3 --emissive 2,0,0 --exposure=-1 --method {name} --size 32x32 -o a.png"
            ))
            .expect(0);
        sandbox.picture("a.png")
    });
    assert_eq!(steps_between(&mine, &ours), 0);
}

#[test]
fn a_comparison_ranks_anew_for_each_count_of_lights_and_of_samples() {
    let record = Sandbox::new()
        .json("compare filters --methods tuned,unsorted,hashed --shading 0,8 --msaa 1,4 --size 32x32 --quick");
    for case in cases(&record) {
        let expected = match case["params"]["method"].as_str().unwrap() {
            "tuned" => json!(["ok", 1]),
            "unsorted" => json!(["ok", 0]),
            _ => json!(["unsupported", null]),
        };
        assert_eq!(json!([case["status"], case["metrics"]["within_error"]]), expected, "{}", case["params"]);
    }
    assert_eq!((cases(&record).len(), &record["winner"]["method"]), (12, &json!("tuned")));
    let claims = record["findings"].to_string();
    assert!(claims.contains("msaa=4 shading=8"), "{claims}");
    assert!(
        claims.contains("Where more lights change the order")
            && record["charts"].to_string().contains("Time by shading")
    );
}

#[test]
fn conditions_are_set_in_the_window_and_saved_with_it() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, &format!("{} --size 900x900 --method unsorted", fixture("edge.toml")), &[]);
    for control in ["Conditions", "4", "Transparent background", "add", "reinhard"] {
        desktop.click(control);
    }
    desktop.see("4 samples a pixel");
    for control in ["Conditions (4)", "Parts (1)"] {
        desktop.click(control);
    }
    desktop.choose_file("Save set-up…", "saved.toml");
    desktop.see("Saved");
    // Half of white is added, which is white at half alpha, and the tone map halves that white.
    assert_eq!(rendered(&sandbox, "saved.toml")[(32, 32)].0, [188, 188, 188, 128]);
    desktop.click("Parts (1)");
    desktop.choose_file("Save picture…", "shown.png");
    let shown = wait_for(|| image::open(sandbox.path("shown.png")).map_err(|error| error.to_string())).into_rgba8();
    let quarters = BTreeSet::from_iter(shown.pixels().map(|pixel| (f64::from(pixel[3]) / 128.0 * 40.0).round() as u32));
    assert_eq!(Vec::from_iter(quarters), [0, 10, 20, 30, 40]);
}
