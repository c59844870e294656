//! Users' own techniques, and the order of surfaces in one plane.

use serde_json::Value;

use crate::desktop::Desktop;
use crate::support::{Sandbox, assert_shaders_are_standard, cases, steps_between};
use crate::window::{SMALL, saved_picture};

const TINY: &str = "--size 48x27";
const WEIGHT: &str = "0.03 / (1e-5 + pow(z / 200.0, 4.0))";

/// Counts each pixel's fragments in an image, with a setting, a table to look up and a compute pass.
const COUNTING: &str = r#"[technique]
needs = 4.3

[axis]
step = [51, 20]

[texture.counts]
format = "r32ui"

[buffer.Tint]
fill = [1, 0, 0.4]

[pass.count]
from = "scene"
target = []
fragment = """
#include "oit/surface.glsl"
layout(early_fragment_tests) in;
layout(r32ui) uniform uimage2D counts;
void main() { imageAtomicAdd(counts, ivec2(gl_FragCoord.xy), 1u); }
"""

[pass.show]
compute = "show.comp"
uniform.most = 255
"#;
const SHOW: &str = "layout(local_size_x = 8, local_size_y = 8) in;
layout(rgba8) writeonly uniform image2D screen;
layout(std430) readonly buffer Tint { float tint[3]; };
uniform usampler2D counts;
uniform float most;
void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID);
    float level = float(texelFetch(counts, pixel, 0).r) * STEP / most;
    imageStore(screen, pixel, vec4(level * vec3(tint[0], tint[1], tint[2]), 1.0));
}";

fn sprites(colours: [&str; 2]) -> String {
    let pane = |colour| format!("[[object]]\ngenerator = 'pane'\nunlit = true\ncolour = '{colour}'\nopacity = 0.8\n");
    format!(
        "background = '000000'\ncamera = {{ eye = [0, 0, 3], target = [0, 0, 0], fov = 30 }}\n{}",
        colours.map(pane).concat()
    )
}

fn with_counting() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("own/count.toml", COUNTING);
    sandbox.write("own/show.comp", SHOW);
    sandbox.write("two.toml", sprites(["0000ff", "ff0000"]));
    sandbox
}

fn labelled(record: &Value, setting: &str) -> Vec<String> {
    let label = |case: &Value| format!("{} {}", case["params"]["method"].as_str().unwrap(), case["params"][setting]);
    cases(record).iter().map(label).collect()
}

#[test]
fn sprites_in_one_plane_follow_the_order_of_drawing() {
    let sandbox = Sandbox::new();
    for (colours, expected) in [(["0000ff", "ff0000"], [231, 0, 111]), (["ff0000", "0000ff"], [111, 0, 231])] {
        sandbox.write("two.toml", sprites(colours));
        sandbox.run(&format!("render two.toml {TINY} -o two.png")).expect(0);
        assert_eq!(sandbox.picture("two.png").get_pixel(24, 13).0, expected);
        let record = sandbox
            .json(&format!("compare two.toml {TINY} --quick --array-size 8 --methods tuned,rbs,k-buffer,unsorted"));
        assert!(cases(&record).iter().all(|case| case["metrics"]["max_error"].as_u64().unwrap() <= 1), "{record}");
        assert_shaders_are_standard(&record);
    }
}

#[test]
fn a_copy_of_a_built_in_file_gives_the_same_picture() {
    let sandbox = Sandbox::new();
    for (method, settings) in
        [("weighted", ""), ("moments", "--set moments=8"), ("k-buffer", "--set layers=3"), ("unsorted", "")]
    {
        sandbox.run(&format!("new {method}.toml --from {method}")).expect(0);
        for name in [method.to_owned(), format!("{method}.toml")] {
            sandbox.run(&format!("render shells {TINY} --method {name} {settings} -o {name}.png")).expect(0);
        }
        assert_eq!(
            sandbox.picture(&format!("{method}.png")),
            sandbox.picture(&format!("{method}.toml.png")),
            "{method}"
        );
    }
    sandbox.run("new mlab.toml --from mlab").expect(0);
    assert_eq!(sandbox.json("list mlab.toml")["axes"][0]["default"], 8);
    sandbox.run("new mlab.toml --from weighted").expect(2).saying(&["mlab.toml"]);
    sandbox.run("new tuned.toml --from tuned").expect(2).saying(&["needs Rust", "weighted"]);
    sandbox.run("run mlab.toml").expect(2).saying(&["is a technique", "--methods tuned,mlab.toml"]);
}

#[test]
fn an_edited_weight_is_ranked_by_its_error_and_never_wrong() {
    let sandbox = Sandbox::new();
    sandbox.run("new mine.toml --from weighted").expect(0);
    // The built-in `eq7`, so its error is known.
    sandbox.edit("mine.toml", WEIGHT, "10.0 / (1e-5 + pow(z / 5.0, 2.0) + pow(z / 200.0, 6.0))");
    let compare = format!("compare shells {TINY} --quick --set precision=single --methods");
    let record = sandbox.json(&format!("{compare} weighted,mine.toml --set weight=eq9 --max-error 0.3"));
    let [ours, mine] = cases(&record) else { panic!("{record}") };
    assert_eq!([&mine["status"], &mine["checked"], &mine["unranked"]], [&"ok".into(), &true.into(), &Value::Null]);
    let [our_error, my_error] = [ours, mine].map(|case| case["metrics"]["flip"].as_f64().unwrap());
    assert!(0.0 < my_error && my_error < 0.1 && 0.1 < our_error, "{my_error}, {our_error}");
    assert!(record["findings"][0]["evidence"].as_str().unwrap().starts_with("mine.toml ("), "{record}");
    let same = sandbox.json(&format!("{compare} weighted"));
    assert_eq!(cases(&same)[0]["params"]["weight"], "eq7", "the best comes first");
    assert!((cases(&same)[0]["metrics"]["flip"].as_f64().unwrap() - my_error).abs() < 1e-3);
    let rendered = sandbox.json(&format!("render shells {TINY} --method mine.toml"));
    assert_eq!(cases(&rendered)[0]["metrics"]["flip"], my_error);
}

#[test]
fn a_files_settings_are_swept_and_set_and_keep_their_own_defaults() {
    let sandbox = with_counting();
    // Nothing clears the counts but vitro, and the picture is taken after many frames.
    for (setting, expected) in [("", [102, 0, 41]), ("--set step=20", [40, 0, 16])] {
        sandbox.run(&format!("render two.toml {TINY} --method own/count.toml {setting} -o two.png")).expect(0);
        assert_eq!(sandbox.picture("two.png").get_pixel(24, 13).0, expected);
    }
    let compare = |arguments: &str| sandbox.json(&format!("compare two.toml {TINY} --quick {arguments}"));
    let swept = compare("--methods own/count.toml,unsorted");
    let mut entered = labelled(&swept, "step");
    entered.sort();
    assert_eq!(entered, ["own/count.toml 20", "own/count.toml 51", "unsorted null"]);

    sandbox.run("new mine.toml --from k-buffer").expect(0);
    sandbox.edit("mine.toml", "default = 8", "default = 2");
    sandbox.edit("mine.toml", "range = [1, 64]", "range = [1, 80]");
    assert_eq!(
        std::collections::BTreeSet::from_iter(
            labelled(&compare("--methods k-buffer,mine.toml --set precision=half"), "layers")
                .iter()
                .map(String::as_str)
        ),
        ["k-buffer 4", "k-buffer 8", "mine.toml 2", "mine.toml 4", "mine.toml 8"].into()
    );
    assert_eq!(
        labelled(&compare("--methods mine.toml --set layers=70 --set precision=half"), "layers"),
        ["mine.toml 70"]
    );
    sandbox
        .run("compare --methods k-buffer,mine.toml --set layers=70")
        .expect(2)
        .saying(&["`k-buffer`", "from 1 to 64"]);
    let sorted = sandbox.json(&format!("run oit-sort --quick {TINY} --set method=mine.toml --set scene=panes"));
    assert_eq!(labelled(&sorted, "layers"), ["mine.toml 2"]);
}

#[test]
fn a_mistake_in_a_technique_is_named_and_nothing_is_made_up() {
    let sandbox = with_counting();
    sandbox.write("secret.glsl", "float hidden;");
    for (file, from, to, expected) in [
        ("count.toml", "[texture.counts]", "[texture.tallies]", &["`counts`, which is bound to nothing"][..]),
        ("count.toml", "[buffer.Tint]", "[buffer.Tints]", &["`Tint`, which is bound to nothing"]),
        ("count.toml", "uniform.most = 255", "", &["[pass.show]", "`most`, which is bound to nothing"]),
        ("count.toml", "uniform.most", "uniform.mots", &["count.toml:25:9", "did you mean `most`"]),
        ("count.toml", "target = []", "target = []\nrepeat = 2", &["count.toml:16:1", "`repeat`"]),
        ("count.toml", "target = []", "target = []\ntimed = false", &["count.toml:16:1", "`timed`"]),
        ("count.toml", "from = \"scene\"", "from = \"Tint\"", &["count.toml:14:8", "from = \"scene\""]),
        ("count.toml", "needs = 4.3", "need = 4.3", &["count.toml:2:1", "did you mean `needs`"]),
        ("count.toml", "[technique]\nneeds = 4.3", "", &["count.toml", "no [technique] table"]),
        ("count.toml", "step =", "size =", &["count.toml:5:1", "`size` is taken"]),
        ("count.toml", "step =", "stride = 2\nstep =", &["count.toml", "no shader uses `STRIDE`"]),
        (
            "count.toml",
            "format = \"r32ui\"",
            "format = \"r32ui\"\nsize = [60000, 60000]",
            &["count.toml:7:10", "--memory"],
        ),
        ("count.toml", "imageAtomicAdd(counts,", "imageAtomicAdd(conuts,", &["count.toml:20:", "conuts"]),
        ("count.toml", "oit/surface.glsl", "../secret.glsl", &["count.toml:17:1", "--include"]),
        ("show.comp", "readonly buffer", "buffer", &["pass `show`", "`Tint` is written"]),
        ("show.comp", "screen", "opaque", &["pass `show`", "rgba16f"]),
    ] {
        let path = format!("own/{file}");
        let whole = sandbox.read(&path);
        sandbox.edit(&path, from, to);
        sandbox.run(&format!("render two.toml {TINY} --method own/count.toml")).expect(2).saying(expected);
        sandbox.write(&path, whole);
    }
    sandbox.run("render --method gone.toml").expect(2).saying(&["gone.toml"]);
}

#[test]
fn a_folder_from_an_earlier_release_is_refused_where_it_no_longer_fits() {
    let sandbox = Sandbox::new();
    sandbox.run("shaders mine").expect(0);
    sandbox.write("mine/oit/weighted.frag", "// an edit that nothing would read");
    for command in ["render --method weighted", "compare", "view --screenshot window.png"] {
        sandbox
            .run(&format!("{command} --size 480x270 --glsl mine"))
            .expect(2)
            .saying(&["mine/oit/weighted.frag", "`vitro shaders`"]);
    }
    sandbox.run("run local-arrays --quick --set length=4 --set api=glsl --size 16x16 --glsl mine").expect(0);
}

#[test]
fn the_window_draws_a_file_in_a_worker_and_again_at_every_save() {
    let sandbox = Sandbox::new();
    sandbox.run("new mine.toml --from weighted").expect(0);
    let desktop = Desktop::start(&sandbox, &format!("{SMALL} --method weighted"), &[]);
    let built_in = saved_picture(&desktop, &sandbox);
    desktop.click("weighted");
    desktop.choose_file("Open a file…", "mine.toml");
    desktop.see("mine.toml: ");
    assert_eq!(steps_between(&built_in, &saved_picture(&desktop, &sandbox)), 0);

    sandbox.edit("mine.toml", "vec4(average,", "vec4(average.bgr,");
    desktop.see("reload: ");
    let edited = saved_picture(&desktop, &sandbox);
    assert!(steps_between(&built_in, &edited) > 50);
    for (right, wrong, message) in
        [("average.bgr", "average.nonsense", "did not compile"), ("[pass.resolve]", "[pass.resolve", "mine.toml:")]
    {
        sandbox.edit("mine.toml", right, wrong);
        desktop.see("Showing the last that worked: mine.toml");
        desktop.see(message);
        assert_eq!(steps_between(&edited, &saved_picture(&desktop, &sandbox)), 0);
        sandbox.edit("mine.toml", wrong, right);
        desktop.see_no("Showing the last that worked");
    }

    // A stopped worker is what a shader that never ends looks like from here.
    let workers =
        || std::process::Command::new("pgrep").args(["-P", &desktop.process_id().to_string()]).output().unwrap().stdout;
    desktop.settle();
    let hung = String::from_utf8(workers()).unwrap();
    assert!(std::process::Command::new("kill").arg("-STOP").args(hung.split_whitespace()).status().unwrap().success());
    desktop.see("A worker is drawing mine.toml");
    sandbox.edit("mine.toml", "average.bgr", "average");
    desktop.see_no("A worker is drawing mine.toml");
    crate::support::wait_for(|| {
        if steps_between(&built_in, &saved_picture(&desktop, &sandbox)) == 0 {
            Ok(())
        } else {
            Err("the old picture".into())
        }
    });
    crate::support::wait_for(|| {
        if workers().split(u8::is_ascii_whitespace).any(|id| id == hung.trim().as_bytes()) {
            Err("it lives".into())
        } else {
            Ok(())
        }
    });

    desktop.click("Compare");
    desktop.see("mine.toml  (A)");
}

#[test]
fn a_file_whose_buffers_are_too_large_for_the_device_is_drawn_in_bands() {
    let sandbox = Sandbox::new();
    // Opaque, coplanar and transparent surfaces, so that each has to meet the others in every band.
    let pane = |rest| format!("[[object]]\ngenerator = 'pane'\n{rest}\n");
    let panes =
        ["opacity = 1\nrotate = [20, 30, 10]", "opacity = 0.5\ncolour = 'ff0000'", "opacity = 0.3\ncolour = '0000ff'"];
    sandbox.write("s.toml", panes.map(pane).concat());
    // It finds its pixel's place by itself, with no thought of bands.
    sandbox.write(
        "count.toml",
        r##"technique.needs = "4.3"
        axis.words = [1, 400]
        buffer.Counts = { type = "uint", count = "width * height * words" }
        [pass.count]
        from = "scene"
        target = []
        uniform.width = "width"
        fragment = """#version 430
        #include "oit/capture.glsl"
        buffer Counts { uint counts[]; }; uniform int width;
        void main() { atomicAdd(counts[(int(gl_FragCoord.y) * width + int(gl_FragCoord.x)) * WORDS], 1u); }"""
        [pass.show]
        uniform.width = "width"
        fragment = """#version 430
        #include "oit/screen.glsl"
        buffer Counts { uint counts[]; }; uniform int width; out vec4 level;
        void main() { ivec2 at = ivec2(gl_FragCoord.xy); level = screen_colour(opaque_light(at) + 0.2 * counts[(at.y * width + at.x) * WORDS]); }""""##,
    );
    let drawn = |method: &str| {
        let record = sandbox.json(&format!("render s.toml --method {method} -o out.png"));
        (cases(&record)[0].clone(), sandbox.picture("out.png"))
    };
    for (method, few, many) in
        [("count.toml --size 400x250 --set words", 1, 400), ("k-buffer --size 600x450 --set layers", 4, 64)]
    {
        let ((whole, expected), (case, picture)) =
            (drawn(&format!("{method}={few}")), drawn(&format!("{method}={many}")));
        assert_eq!([&whole["metrics"]["parts"], &case["metrics"]["parts"]], [1, 2], "{case}");
        assert!(case["checked"] == true && case["metrics"]["fragments"].as_u64() > Some(10_000), "{case}");
        // A corner may round another way.
        assert!(picture.pixels().zip(expected.pixels()).filter(|(own, other)| own != other).count() < 20, "{method}");
    }
}
