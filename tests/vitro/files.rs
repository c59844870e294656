//! No file of the user's is lost, and nothing private reaches what they post.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::desktop::Desktop;
use crate::support::{Ran, Sandbox, cases};

const RAMP: &str = "#version 330\nout vec4 c;\nvoid main() { c = gl_FragCoord / 9.0; }\n";
const FACE: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1\n";
const IMAGE: &[u8] = include_bytes!("../fixtures/models/two-textures-0.png");
const QUICK: &str = "--quick --size 8x8";
const SECRET: &str = "hunter2";

/// All that a run printed, and these files.
fn all_text(sandbox: &Sandbox, ran: &Ran, files: &[&str]) -> String {
    let written = files.iter().map(|name| fs::read_to_string(sandbox.path(name)).unwrap_or_default());
    [ran.output.clone(), ran.errors.clone()].into_iter().chain(written).collect()
}

#[test]
fn an_input_is_no_output() {
    let sandbox = Sandbox::new();
    sandbox.write("m.obj", format!("mtllib m.mtl\n{FACE}"));
    sandbox.write("m.mtl", "newmtl m\nmap_Kd m.png\nmap_Bump bump.png -bm 1");
    sandbox.write(
        "below/m.ply",
        include_str!("../fixtures/models/floats-to-255.ply").replace("end_h", "comment TextureFile ../m.png\nend_h"),
    );
    sandbox.write("e.toml", "texture.t.image = 'm.png'\npass.draw.fragment = 'shader.md'");
    sandbox.write("shader.md", RAMP);
    sandbox.write("r.json", include_str!("../fixtures/format-1/result.json"));
    ["m.png", "bump.png"].iter().for_each(|name| sandbox.write(name, IMAGE));
    symlink("m.png", sandbox.path("link.png")).unwrap();
    for (arguments, output) in [
        ("render m.obj -o", "./m.png"),
        ("render m.obj -o", "link.png"),
        ("render below/m.ply -o", "m.png"),
        ("render m.obj -o", "bump.png"),
        ("view m.obj --size 64x64 --screenshot", "m.png"),
        ("run e.toml --quick -o first.json -o", "shader.md"),
        ("report r.json -o", "r.json"),
    ] {
        let before = fs::read(sandbox.path(output)).unwrap();
        sandbox.run(&format!("{arguments} {output}")).expect(2).saying(&[output, "one of the inputs"]);
        assert!(fs::read(sandbox.path(output)).unwrap() == before && !sandbox.path("first.json").exists());
    }
}

#[test]
fn a_file_that_was_not_named_is_replaced_only_if_vitro_wrote_it_for_that_output() {
    let sandbox = Sandbox::new();
    sandbox.write("a.frag", RAMP);
    sandbox.write("precious", "mine");
    sandbox.write("post-1.png", IMAGE);
    for link in ["post-1-2.png", "vitro.png"] {
        symlink("precious", sandbox.path(link)).unwrap();
    }
    for (output, chart) in [("post.md", "post-1-3.png"), ("post.md", "post-1-3.png"), ("post.markdown", "post-1-4.png")]
    {
        sandbox.run(&format!("run a.frag {QUICK} -o {output}")).expect(0).saying(&[&format!("wrote: {chart}"), output]);
        assert!(sandbox.read(output).contains(&format!("]({chart})")) && sandbox.picture(chart).width() > 0);
    }
    sandbox.run("--size 8x8").expect(0).saying(&["wrote: vitro-2.png"]);
    sandbox.run("render --size 9x9").expect(0).saying(&["wrote: vitro-2.png"]);
    sandbox.picture("vitro-2.png").save(sandbox.path("vitro-2.png")).unwrap();
    sandbox.run("render --size 8x8").expect(0).saying(&["wrote: vitro-3.png"]);

    fs::create_dir_all(sandbox.path("mine/common")).unwrap();
    symlink("../../gone", sandbox.path("mine/common/srgb.glsl")).unwrap();
    symlink("..", sandbox.path("mine/oit")).unwrap();
    sandbox.run("shaders mine").expect(0).saying(&["srgb.glsl lies behind a link"]);
    assert!(!sandbox.path("gone").exists() && !sandbox.path("key.glsl").exists());
    assert!(sandbox.read("precious") == "mine" && fs::read(sandbox.path("post-1.png")).unwrap() == IMAGE);
}

#[test]
fn a_result_outlives_a_run_that_measured_nothing_and_keeps_its_permissions() {
    let sandbox = Sandbox::new();
    sandbox.write("r.json", "earlier");
    fs::set_permissions(sandbox.path("r.json"), Permissions::from_mode(0o640)).unwrap();
    sandbox.write("a.frag", RAMP.replace("9.0", "nine"));
    sandbox
        .run(&format!("run a.frag {QUICK} -o r.json -o new.json"))
        .expect(2)
        .saying(&["kept: r.json", "wrote: new.json"]);
    sandbox.write("a.frag", RAMP);
    let mut stopped =
        sandbox.command("run local-arrays --set length=2048 --set touched=all --set size=4096x4096 -o r.json");
    let stopped = stopped.stderr(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_secs(2));
    std::process::Command::new("kill").args(["-INT", &stopped.id().to_string()]).status().unwrap();
    Ran::from(stopped.wait_with_output().unwrap()).expect(130).saying(&["kept: r.json"]);
    assert_eq!(sandbox.read("r.json"), "earlier");

    sandbox.run(&format!("run a.frag {QUICK} -o r.json")).expect(0);
    assert!(sandbox.read("r.json").contains("median_ms"));
    assert_eq!(sandbox.path("r.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn the_window_asks_before_it_replaces_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.toml", "earlier");
    let desktop = Desktop::start(&sandbox, "panes", &[]);
    desktop.click("Parts (4)");
    for answer in ["Cancel", "Replace"] {
        desktop.choose_file("Save set-up…", "mine");
        desktop.see("mine.toml is already there");
        assert_eq!(sandbox.read("mine.toml"), "earlier");
        desktop.click(answer);
        desktop.see_no("is already there");
    }
    desktop.see("Saved mine.toml");
    assert!(sandbox.read("mine.toml").contains("[[object]]"));
}

#[test]
fn a_model_reads_its_own_folder_its_neighbours_and_what_is_included() {
    let sandbox = Sandbox::new();
    for folder in ["private", "Textures", "model/below"] {
        let name = if folder == "private" { "p" } else { "a" };
        sandbox.write(&format!("{folder}/{name}.png"), IMAGE);
        sandbox.write(&format!("{folder}/{name}.mtl"), format!("newmtl m\nmap_Kd {name}.png"));
    }
    sandbox.write("Textures/only-near.mtl", "newmtl m\nmap_Kd a.png");
    sandbox.write("model/far.mtl", "newmtl m\nmap_Kd ../private/p.png");
    symlink("../private/p.mtl", sandbox.path("model/link.mtl")).unwrap();
    symlink("private", sandbox.path("maps")).unwrap();
    sandbox.write("scenes/s.toml", "[[object]]\nmodel = '../model/m.obj'");
    let absolute = sandbox.path("private/p.mtl").display().to_string();
    let near = ["below/a.mtl", "only-near.mtl", "..\\textures\\A.mtl", "C:\\Users\\ann\\below\\a.mtl"];
    for library in near.into_iter().chain(["../private/p.mtl", "link.mtl", "../maps/p.mtl", "far.mtl", &absolute]) {
        sandbox.write("model/m.obj", format!("mtllib {library}\n{FACE}"));
        for scene in ["model/m.obj", "scenes/s.toml"] {
            let (info, is_near) = (sandbox.json(&format!("info {scene}")), near.contains(&library));
            assert_eq!(info["textured_parts"], u8::from(is_near), "{library}");
            assert_eq!(info["warnings"].to_string().contains("--include"), !is_near, "{library}");
            assert_eq!(sandbox.json(&format!("info {scene} --include private"))["textured_parts"], 1, "{library}");
        }
    }
    assert_eq!(
        sandbox.json("render model/m.obj --size 8x8 --opacity 1 --include private")["warnings"].to_string(),
        "[]"
    );

    sandbox.write("Textures/draco.bin", include_bytes!("../fixtures/models/draco.bin"));
    sandbox.write(
        "model/m.gltf",
        include_str!("../fixtures/models/draco.gltf").replace("draco.bin", "../Textures/draco.bin"),
    );
    sandbox.run("info model/m.gltf").expect(2).saying(&["draco.bin", "--include"]);
    sandbox.run("info model/m.gltf --include Textures").expect(0);
}

#[test]
fn the_text_of_a_file_of_another_kind_is_never_shown() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", format!("d {SECRET}\nKd {SECRET}\nmap_Kd {SECRET}\n#include {SECRET}"));
    sandbox.write("word.txt", SECRET);
    sandbox.write("keys.txt", format!("{{ key: {SECRET} }}"));
    sandbox.write("open.glsl", "/*");
    symlink("word.txt", sandbox.path("word.glsl")).unwrap();
    sandbox.write("m.obj", format!("mtllib notes.txt\n{FACE}"));
    sandbox.write("e.toml", "pass.draw.fragment = 'word.txt'");
    let mut commands =
        vec!["compare m.obj --methods unsorted".to_owned(), "run e.toml".into(), "run 0.frag --set hunter=1".into()];
    for (number, trick) in [
        "#define EAT(x)\nEAT(\n#include \"word.txt\"\n)",
        "#if 0\n#include \"notes.txt\"\n#endif",
        "#include \"notes.txt\"",
        "#include \"word.glsl\"",
        "in vec2\n#include \"word.txt\"\n;",
        "in float a[\n#include \"keys.txt\"\n];",
        "in B {\n#include \"keys.txt\"\n};",
        "#define EAT(x)\nEAT(\n#include \"keys.txt\"\n)",
        "float x =\n#include \"word.txt\"\n;",
        "#include \"open.glsl\"\n#include \"word.txt\"\n// */",
    ]
    .iter()
    .enumerate()
    {
        sandbox.write(&format!("{number}.frag"), RAMP.replace("out vec4", &format!("{trick}\nout vec4")));
        commands.push(format!("run {number}.frag"));
    }
    sandbox.write("mine/common/srgb.glsl", "#include \"word.txt\"");
    sandbox.write("mine/word.txt", SECRET);
    commands.push("compare --methods unsorted --glsl mine".into());
    for command in commands {
        let ran = sandbox.run(&format!("{command} {QUICK} -o p.md -o p.html -o p.json"));
        assert!(!all_text(&sandbox, &ran, &["p.md", "p.html", "p.json"]).contains(SECRET), "{command}");
        assert!(
            ran.output.contains("Device")
                || ran.errors.contains("hunter`")
                || ran.errors.contains("shader's extension"),
            "{}",
            ran.errors
        );
        ["p.md", "p.html", "p.json"].iter().for_each(|name| _ = fs::remove_file(sandbox.path(name)));
    }
    sandbox.write("nine.txt", "#define NINE 9.0");
    sandbox.write("a.frag", RAMP.replace("out vec4", "#include \"nine.txt\"\nout vec4").replace("9.0", "NINE"));
    assert_eq!(cases(&sandbox.json(&format!("run a.frag {QUICK}")))[0]["status"], "ok");
}

#[test]
fn edited_shaders_and_kernels_stay_within_their_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("private/srgb.glsl", include_str!("../../glsl/common/srgb.glsl"));
    sandbox.write("mine/common/srgb.glsl", "#include \"../private/srgb.glsl\"");
    sandbox.run("render --size 8x8 --glsl mine").expect(2).saying(&["srgb.glsl:1", "--include"]);
    sandbox.run("render --size 8x8 --glsl mine --include private").expect(0);

    sandbox.write(
        "mine/experiments/local_arrays.cl",
        format!("# inc\\\nlude \"{}\"", sandbox.path("private/srgb.glsl").display()),
    );
    let mut kernel = sandbox.command("run local-arrays --quick --set api=opencl --set length=4 --glsl mine");
    Ran::from(kernel.env_remove("OCL_ICD_VENDORS").output().unwrap()).expect(2).saying(&["includes no other"]);
}

#[test]
fn results_hold_no_whole_paths() {
    let (sandbox, outputs) = (Sandbox::new(), ["p.md", "p.html", "p.csv", "p.json"]);
    let home = sandbox.path("annabel").display().to_string();
    sandbox.write("annabel/a/x.frag", RAMP.replace("#version 330", "#include \"lib.glsl\""));
    sandbox.write("annabel/a/lib.glsl", "uniform float unset;");
    sandbox.write("annabel/b/x.frag", RAMP.replace("9.0", "nine"));
    sandbox.write("annabel/m.obj", format!("mtllib {home}/gone.mtl\n{FACE}"));
    sandbox.write("annabel/s.toml", format!("[[object]]\nmodel = '{home}/m.obj'"));
    sandbox.write("y.frag", RAMP);
    sandbox.write("e.toml", format!("pass.draw.fragment = '{home}/../y.frag'"));
    sandbox.run("shaders annabel/mine").expect(0);
    let written = outputs.map(|name| format!("-o {}", sandbox.path(name).display())).join(" ");
    for (command, names) in [
        (format!("run {home}/a/x.frag {home}/b/x.frag --include={home}/mine"), ["a/x.frag", "b/x.frag:3"]),
        ("run e.toml".into(), ["y.frag", "e.toml"]),
        (format!("compare {home}/s.toml --methods unsorted --glsl {home}/mine/"), ["s.toml", "gone.mtl"]),
        (format!("run oit-sort --set scene={home}/m.obj --set method=tuned --set api=glsl"), ["m.obj", "gone.mtl"]),
    ] {
        let ran = sandbox.run(&format!("{command} {QUICK} {written}"));
        for text in outputs.map(|name| sandbox.read(name)).into_iter().chain([ran.output]) {
            assert!(!text.contains("annabel") && !text.contains("tmp"), "{command}: {text:.3000}");
        }
        assert!(names.iter().all(|name| sandbox.read("p.json").contains(name)), "{command}");
    }
    // As an earlier release stored it.
    let mut old: serde_json::Value =
        serde_json::from_str(&sandbox.read("p.json").replace("m.obj", &format!("{home}/m.obj"))).unwrap();
    old["cases"].as_array_mut().unwrap().iter_mut().for_each(|case| case["work"] = serde_json::Value::Null);
    sandbox.write("old.json", old.to_string());
    assert!(!sandbox.run("report old.json --json").expect(0).output.contains("annabel"));
    assert_eq!(sandbox.json("diff old.json p.json")["only_old"].to_string(), "[]");
}

#[test]
fn names_do_not_steer_the_terminal() {
    let (sandbox, name) = (Sandbox::new(), "a\u{1b}[31m\u{9b}\u{202e}\u{200f}b");
    sandbox.write(&format!("{name}.obj"), FACE);
    sandbox.write(&format!("{name}.frag"), RAMP);
    let vitro = env!("CARGO_BIN_EXE_vitro");
    for arguments in
        ["info *.obj", "info *.obj --json", "info x *.obj", "render *.obj --size 8x8", "run *.frag --quick --size 8x8"]
    {
        // The progress bar needs a terminal.
        let mut script = std::process::Command::new("script");
        script
            .args(["-qc", &format!("{vitro} {arguments}"), "/dev/null"])
            .current_dir(sandbox.path(""))
            .env("TERM", "xterm");
        let shown = Ran::from(script.output().unwrap()).output;
        let is_raw = shown.contains("a\u{1b}[31m") || shown.contains(['\u{9b}', '\u{202e}', '\u{200f}']);
        assert!(!is_raw && shown.contains(['\u{fffd}', '\\']), "{arguments}: {shown:?}");
    }
}
