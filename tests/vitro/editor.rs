//! The editor in the real window, by pastes and clicks.

use crate::desktop::Desktop;
use crate::support::{Sandbox, cases, wait_for};

const WINDOW: &str = "--tab editor --size 1280x800";
const THREAD: &str = "Why is this slow?\n```glsl\n#version 330\n#define N 4\nout vec4 colour;\nvoid main() {\n    float sum = 0.0;\n    \
    for (int i = 0; i &lt; N; i++) sum += gl_FragCoord.x / 2048.0;\n    colour = vec4(sum, 0, 0, 1);\n}\n```\nThanks!";

#[test]
fn a_paste_is_swept_fixed_and_posted_with_no_file_and_the_post_repeats_it() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, "--tab expansion --size 1280x800", &[]);
    desktop.paste(THREAD);
    desktop.see("Preview");
    desktop.click("Sweep N");
    desktop.see("--set N=2,4,8");

    desktop.click("Try a fix");
    desktop.edit("sum, 0", "sun, 0");
    desktop.see("Go to line 7");
    desktop.edit("sun, 0", "sum, 0.5");
    desktop.see("differs");
    desktop.edit("sum, 0.5", "sum, 0.0");
    desktop.see_no("differs");
    desktop.see_no("before the last edit");
    desktop.see("changed pass");
    desktop.click("Copy post");
    desktop.see("on the clipboard");

    let post = desktop.clipboard();
    assert!(post.contains("i < N") && post.contains("sum, 0.0") && post.contains("llvmpipe"), "{post}");
    let elsewhere = Sandbox::new();
    elsewhere.write("post.md", &post);
    let repeated = elsewhere.json("run post.md");
    assert_eq!((cases(&repeated).len(), &repeated["findings"][0]["verdict"]), (6, &"reproduced".into()));
    desktop.click("Paste");
    desktop.see("2: pasted.glsl");
    desktop.see("Keep B");
}

#[test]
fn a_sort_that_drops_a_fragment_is_wrong() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, "stack --size 1280x800 --method lists --array-size 32", &[]);
    desktop.see("uvec2[32], lists");
    for control in ["Try a fix", "oit/lists/resolve.glsl"] {
        desktop.click(control);
    }
    desktop.edit("SORT(kept);", "SORT(kept - 1);");
    desktop.see("B is wrong");
    desktop.edit("SORT(kept - 1);", "SORT(kept + 0);");
    desktop.see_no("B is wrong");
    desktop.see("changed pass");
    desktop.see("spheres");
}

#[test]
fn pasted_calls_run_and_a_refused_one_is_marked_at_its_line() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, WINDOW, &[]);
    desktop.paste("GLfloat red[4] = {1, 0, 0, 1};\nglClearBufferfv(GL_COLOR, 0, red);\n");
    desktop.see("1: pasted.c");
    desktop.see("processor ms");
    desktop.edit("0, red", "0, red + 1");
    desktop.see("Go to line 2");
}

#[test]
fn saving_b_over_its_file_does_not_lose_a() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.frag",
        "uniform vec2 shift;\nvoid main() { gl_FragColor = vec4(gl_FragCoord.xy / 111.0 + shift, 0, 1); }",
    );
    let desktop = Desktop::start(&sandbox, "a.frag --size 1280x800", &[]);
    desktop.click("Try a fix");
    desktop.edit("111.0 + shift", "111.0 - shift");
    desktop.see("is not set, and its 0 may hide");
    desktop.click("Save");
    desktop.see("Saved");
    wait_for(|| {
        let mut drafts = sandbox.path("config/vitro/drafts").read_dir().into_iter().flatten().flatten();
        let is_saved = |text: String| text.contains("111.0 + shift") && text.matches("111.0 - shift").count() == 2;
        drafts
            .any(|own| std::fs::read_to_string(own.path()).is_ok_and(is_saved))
            .then_some(())
            .ok_or("no draft has A".into())
    });
}

#[test]
fn a_broken_sort_in_a_folder_of_shaders_is_wrong_and_gets_no_ratio() {
    let sandbox = Sandbox::new();
    sandbox.run("shaders mine").expect(0);
    let desktop = Desktop::start(&sandbox, "stack --size 760x600 --glsl mine --method lists --array-size 32", &[]);
    desktop.see("shaders from mine");
    desktop.see("pass the check");
    sandbox.edit("mine/oit/lists/sort.glsl", "hole >= gap", "hole > gap");
    desktop.see("The edited shaders are wrong");
    desktop.see_no("reload: ");
}

#[test]
fn unsaved_text_survives_a_crash_and_can_be_undone_and_saved() {
    let sandbox = Sandbox::new();
    // One that is still being written has another name.
    let is_whole = |file: &std::fs::DirEntry| file.path().extension().is_some_and(|own| own == "json");
    let files = || sandbox.path("config/vitro/drafts").read_dir().into_iter().flatten().flatten();
    let drafts = || Vec::from_iter(files().filter(is_whole));
    let desktop = Desktop::start(&sandbox, WINDOW, &[]);
    desktop.paste(THREAD);
    desktop.edit("2048.0", "999.0");
    wait_for(|| {
        let has_edit =
            |file: &std::fs::DirEntry| std::fs::read_to_string(file.path()).is_ok_and(|text| text.contains("999.0"));
        if drafts().iter().any(has_edit) { Ok(()) } else { Err("no draft has the edit".into()) }
    });
    drop(desktop);

    let desktop = Desktop::start(&sandbox, WINDOW, &[]);
    desktop.see("back from the last window");
    assert!(desktop.widgets().iter().all(|widget| widget.text != "Preview"));
    desktop.edit("999.0", "777.0");
    desktop.see("Preview");
    desktop.click("Undo");
    desktop.see("999.0");
    desktop.choose_file("Save", "mine.frag");
    desktop.see("Saved mine.frag");
    assert!(sandbox.read("mine.frag").contains("999.0"));
    wait_for(|| if drafts().is_empty() { Ok(()) } else { Err("the draft stays after saving".into()) });
}

#[test]
fn a_draft_of_the_first_format_opens() {
    let sandbox = Sandbox::new();
    sandbox.write("config/vitro/drafts/1.json", include_str!("../fixtures/format-1/draft.json"));
    let desktop = Desktop::start(&sandbox, WINDOW, &[]);
    desktop.see("vec4(sum, 0.0, 0, 1)");
    desktop.click("Run");
    desktop.see("--set N=2,4,8 --fix pasted.glsl pasted-B.glsl");
}

#[test]
fn an_untested_question_is_tested_and_explained() {
    let sandbox = Sandbox::new();
    let desktop = Desktop::start(&sandbox, "--tab experiments --size 1280x800", &[]);
    for control in ["ping-pong", "Quick", "Test this"] {
        desktop.click(control);
    }
    desktop.see("--question");
    desktop.see_no("Cancel");
    let answers = desktop
        .widgets()
        .into_iter()
        .filter(|own| ["Yes", "No", "Unclear"].iter().any(|word| own.text.starts_with(&format!("{word}: "))));
    assert!(answers.count() > 0);
    desktop.click("Why?");
    desktop.see("another machine");
}

#[test]
fn a_material_is_hidden_and_saved_and_a_saved_scene_reloads() {
    let sandbox = Sandbox::new();
    sandbox.write("m.mtl", "newmtl glass\nKd 0 0 1\nd 0.5\nnewmtl wood\nKd 1 0 0\n");
    let square =
        |name, material, z| format!("o {name}\nusemtl {material}\nv 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n");
    sandbox.write(
        "m.obj",
        ["mtllib m.mtl\n".into(), square("a", "glass", 0.2), square("b", "glass", 0.1), square("c", "wood", 0.0)]
            .concat(),
    );
    let desktop = Desktop::start(&sandbox, "m.obj --size 900x1000", &[]);
    for control in ["m", "m.obj"] {
        desktop.click(control);
    }
    desktop.see_no("Loading");
    for control in ["Parts (3)", "materials", "glass"] {
        desktop.click(control);
    }
    desktop.choose_file("Save set-up…", "set.toml");
    desktop.see("Saved set.toml");
    let fragments =
        || cases(&sandbox.json("render set.toml --size 32x32"))[0]["metrics"]["fragments"].as_u64().unwrap();
    assert_eq!(fragments(), 0);

    desktop.choose_file("Open…", "set.toml");
    desktop.see("Parts (1)");
    sandbox.write("set.toml", "materials.'gl*'.opacity = 0.3\n[[object]]\nmodel = 'm.obj'\n");
    desktop.see("Parts (3)");
    assert!(fragments() > 0);
}
