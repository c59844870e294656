//! `render`, `info`, `shaders`, `list`, and what `vitro` does without a display.

use serde_json::json;

use crate::support::{Ran, Sandbox, assert_shaders_are_standard, cases, steps_between};

/// Red in front of blue, each half transparent and filling the view from 0,0,3. The far one comes last.
const SHEETS: &str = "mtllib sheets.mtl
v -9 -9 1\nv 9 -9 1\nv 9 9 1\nv -9 9 1\nv -9 -9 0\nv 9 -9 0\nv 9 9 0\nv -9 9 0
usemtl red\nf 1 2 3 4\nusemtl blue\nf 5 6 7 8\n";
const SHEET_MATERIALS: &str = "newmtl red\nKd 1 0 0\nd 0.5\nnewmtl blue\nKd 0 0 1\nd 0.5\n";

fn with_sheets() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("sheets.obj", SHEETS);
    sandbox.write("sheets.mtl", SHEET_MATERIALS);
    sandbox
}

#[test]
fn render_writes_the_picture_and_the_record_of_the_contract() {
    let sandbox = with_sheets();
    let common = "render sheets.obj --size 40x30 --eye 0,0,3 --target 0,0,0 --background 000000";
    let record = sandbox.json(&format!("{common} -o exact.png"));
    assert_eq!((&record["format"], &record["experiment"]), (&json!(1), &json!("render")));
    let [case] = cases(&record) else { panic!("{record}") };
    assert_eq!(
        (&case["params"]["method"], &case["status"], &case["checked"]),
        (&json!("tuned"), &json!("ok"), &json!(true))
    );
    let metrics = &case["metrics"];
    assert_eq!([&metrics["fragments"], &metrics["deepest"], &metrics["truncated_pixels"]], [2400, 2, 0]);
    for positive in [&metrics["gpu_bytes"], &case["median_ms"], &case["passes"]["capture"], &case["passes"]["resolve"]]
    {
        assert!(positive.as_f64().unwrap() > 0.0, "{case}");
    }

    let table = sandbox.run(&format!("{common} --method UNSORTED -o unsorted.png")).expect(0).output;
    assert!(table.contains("blend") && table.contains(" ms"), "{table}");
    let [exact, unsorted] = ["exact.png", "unsorted.png"].map(|name| sandbox.picture(name).get_pixel(20, 15).0);
    // One stores its colours in 8 bits and the other blends in half floats, so they may round a step apart.
    let is_mirrored = unsorted.iter().zip(exact.iter().rev()).all(|(a, b)| a.abs_diff(*b) <= 1);
    assert!(exact[0] > exact[2] + 30 && is_mirrored, "{exact:?} {unsorted:?}");
}

#[test]
fn every_shader_of_the_exact_methods_is_standard_glsl() {
    let sandbox = Sandbox::new();
    for method in ["tuned", "lists --sort merge --primer", "rbs --array-size 64", "rbs --array-size 64 --stage compute"]
    {
        assert_shaders_are_standard(&sandbox.json(&format!("render --size 16x16 --method {method}")));
    }
}

#[test]
fn truncation_is_counted_and_warned_of() {
    let ran = Sandbox::new().run("render shells --size 64x48 --method lists --array-size 4 --json").expect(0);
    let case = &ran.json()["cases"][0];
    let truncated = case["metrics"]["truncated_pixels"].as_u64().unwrap();
    assert!(truncated > 100 && case["unranked"].is_string(), "{case}");
    ran.saying(&["warning: truncated", &truncated.to_string()]);
}

#[test]
fn without_a_display_the_default_scene_is_rendered_and_the_reason_given() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run("--size 64x48").expect(0).saying(&["no display", "DISPLAY", "vitro.png"]);
    assert!(ran.output.contains("resolve"), "{}", ran.output);
    sandbox.run("render panes --size 64x48 -o named.png").expect(0);
    assert_eq!(steps_between(&sandbox.picture("vitro.png"), &sandbox.picture("named.png")), 0);
}

#[test]
fn without_opengl_the_message_says_what_was_found_and_what_to_install() {
    let sandbox = Sandbox::new();
    for arguments in ["", "info", "run local-arrays", "view --screenshot a.png"] {
        let mut command = sandbox.command(arguments);
        let ran = Ran::from(command.env("__EGL_VENDOR_LIBRARY_FILENAMES", sandbox.path("none.json")).output().unwrap());
        ran.expect(3).saying(&["no usable OpenGL", "4.3", "libegl-mesa0"]);
    }
    let old = sandbox.command("render --size 8x8").env("MESA_GL_VERSION_OVERRIDE", "3.3").output().unwrap();
    Ran::from(old).expect(3).saying(&["unsupported", "OpenGL 4.3", "3.3"]);
}

#[test]
fn bad_input_is_named_and_leaves_no_picture() {
    let sandbox = Sandbox::new();
    sandbox.write("broken.toml", "about = 3\n");
    for (arguments, parts) in [
        ("render pains", &["did you mean `panes`"][..]),
        ("render gone.glb", &["gone.glb"]),
        ("render broken.toml", &["broken.toml", "line 1"]),
        ("render --method list", &["did you mean `lists`"]),
        ("render --method lists --array-size 1025", &["4 to 1024"]),
        ("render --opacity 1.5", &["0 to 1"]),
        ("render --opacity nan", &["0 to 1"]),
        ("render --size 0x5", &["sides from 1"]),
        ("render --eye 1,2", &["three numbers"]),
        ("render --eye -1,2,3 --target -1,2,3", &["same point"]),
        ("render --background 12345", &["six hexadecimal"]),
        ("render --set memory=1", &["did you mean `memory_mib`"]),
        ("render --glsl nowhere", &["nowhere", "vitro shaders"]),
        ("render --device 99", &["no device 99"]),
        ("render -o vitro.jpg", &["vitro.jpg", ".png"]),
        ("render -o missing/vitro.png", &["no folder missing"]),
        ("view gone.glb --screenshot vitro.png", &["gone.glb"]),
        ("view gone.frag --screenshot shown.png", &["gone.frag"]),
    ] {
        let ran = sandbox.run(arguments).expect(2).saying(parts);
        assert!(ran.output.is_empty() && !sandbox.path("vitro.png").exists(), "{arguments}");
    }
}

#[test]
fn info_gives_a_scenes_triangles_bounds_and_area_and_the_devices() {
    let sandbox = with_sheets();
    let scene = sandbox.json("info sheets.obj");
    assert_eq!([&scene["triangles"], &scene["area"]], [&json!(4), &json!(648.0)]);
    assert_eq!(scene["bounds"], json!([[-9.0, -9.0, 0.0], [9.0, 9.0, 1.0]]));
    assert!(sandbox.json("info")["devices"][0]["limits"]["max_shared_bytes"].as_u64().unwrap() >= 32768);
}

#[test]
fn an_opaque_model_opens_transparent_and_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("solid.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let ran =
        sandbox.run("render solid.obj --size 32x32 --json").expect(0).saying(&["nothing in solid is transparent"]);
    assert_eq!(ran.json()["cases"][0]["metrics"]["deepest"], 1);
    assert_eq!(sandbox.json("render solid.obj --size 32x32 --opacity 1")["cases"][0]["metrics"]["deepest"], 0);
}

#[test]
fn written_shaders_can_be_edited_and_an_edit_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.run("shaders mine").expect(0);
    sandbox.run("render --size 32x32 -o built-in.png").expect(0);
    sandbox.edit("mine/oit/surface.glsl", "u_lit ? lit(base.rgb) : base.rgb", "base.bgr");
    sandbox.run("shaders mine").expect(0).saying(&["surface.glsl differs"]);
    sandbox.run("render --size 32x32 --glsl mine -o edited.png").expect(0);
    assert!(steps_between(&sandbox.picture("built-in.png"), &sandbox.picture("edited.png")) > 50);

    sandbox.write(
        "mine/oit/surface.glsl",
        format!("// one\n// two\nfloat f = unheard_of;\n{}", sandbox.read("mine/oit/surface.glsl")),
    );
    sandbox
        .run("render --size 32x32 --glsl mine")
        .expect(2)
        .saying(&["mine/oit/surface.glsl:3", "float f = unheard_of;"]);
}

#[test]
fn each_tab_is_painted_without_a_display() {
    let sandbox = Sandbox::new();
    for tab in ["transparency", "experiments"] {
        sandbox.run(&format!("view --size 800x600 --tab {tab} --background 00ff00 --screenshot {tab}.png")).expect(0);
        let picture = sandbox.picture(&format!("{tab}.png"));
        assert_eq!(
            (picture.dimensions(), picture.get_pixel(795, 60).0 == [0, 255, 0]),
            ((800, 600), tab == "transparency")
        );
    }
}

#[test]
fn list_names_experiments_axes_techniques_and_scenes() {
    let sandbox = Sandbox::new();
    let all = sandbox.run("list").expect(0).output;
    assert!(["local-arrays", "oit-sort", "primer_kind", "rbs", "smoke"].iter().all(|name| all.contains(name)), "{all}");
    assert_eq!(sandbox.json("list Local_Arrays")["axes"][1]["values"], json!(["fragment", "compute", "vertex"]));
}
