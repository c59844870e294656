//! A diff or a post keeps different work apart.

use serde_json::{Value, json};

use super::{HEAD, SMALL, with_fixtures};
use crate::support::{Sandbox, cases};

#[test]
fn diff_compares_only_the_same_work_under_any_name() {
    let sandbox = with_fixtures();
    sandbox.write("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    let diff = |old: &str, new: &str, between: &dyn Fn()| {
        sandbox.write("old.json", sandbox.json(old).to_string());
        between();
        sandbox.write("new.json", sandbox.json(new).to_string());
        let diff = sandbox.run("diff old.json new.json --json").json();
        assert_eq!((&diff["only_old"], &diff["only_new"]), (&json!([]), &json!([])), "{old}, then {new}");
        let reasons =
            cases(&diff).iter().filter_map(|case| case["reason"].as_str()?.strip_prefix("the work differs: "));
        assert!(cases(&diff).iter().all(|case| case["ratio"].is_null()) || reasons.clone().next().is_none());
        reasons.collect::<String>()
    };
    let looping = |rest: &str| format!("run loop.frag {SMALL} {rest}");
    let render = |rest: &str| format!("render --size 16x16 --method unsorted {rest}");
    let pair = format!("run two.frag zero.frag {SMALL}");
    for (old, new, differs) in [
        (looping("--uniform n=10"), looping("--uniform n=10.0"), ""),
        (looping(""), looping("--set n=1000"), "the list of axes is not set"),
        (pair.clone(), pair.replace("two", "./two"), ""),
        (render("a.obj"), render("./a.obj"), ""),
        (render("a.obj"), render("a.obj --cull"), "faces is material in the old run, front in the new"),
        (render("a.obj"), render("a.obj --eye 0,0,9"), "eye is"),
        (render("a.obj"), render("a.obj --fov 20"), "fov is 40 in the old run, 20 in the new"),
    ] {
        let found = diff(&old, &new, &|| {});
        assert!(found.contains(differs) && found.is_empty() == differs.is_empty(), "{new}: {found}");
    }
    assert!(
        diff(&render("a.obj"), &render("a.obj"), &|| sandbox.edit("a.obj", "v 1 0", "v 2 0"))
            .starts_with("scene is checksum")
    );
    sandbox.write("a.toml", "pass.draw = { fragment = 'loop.frag', uniform.n = 10 }");
    let file = format!("run a.toml {SMALL}");
    assert!(diff(&file, &file, &|| sandbox.edit("a.toml", "10", "20")).starts_with("pass.draw.uniform.n is 10"));

    assert_eq!(
        diff(&looping("--uniform n=10"), &looping("--uniform n=1000"), &|| {}),
        "uniform.n is 10 in the old run, 1000 in the new"
    );
    sandbox.run("report old.json new.json -o both.md").expect(0);
    assert!(sandbox.read("both.md").contains("with other work: uniform.n"));
    // As stored before results told their work.
    let mut old: Value = serde_json::from_str(&sandbox.read("old.json")).unwrap();
    old["cases"][0].as_object_mut().unwrap().remove("work").unwrap();
    sandbox.write("old.json", old.to_string());
    assert!(sandbox.run("diff old.json new.json --json").json()["cases"][0]["ratio"].as_f64().unwrap() > 2.0);
}

#[test]
fn a_post_holds_each_shader_once_however_little_they_differ() {
    let sandbox = Sandbox::new();
    let shader =
        |scale| format!("{HEAD}#define SCALE {scale}\nout vec4 c; void main() {{ c = vec4(place * SCALE, N, 1); }}");
    sandbox.write("a.frag", shader("0.25"));
    sandbox.write("b.frag", shader("0.75"));
    sandbox.run(&format!("run a.frag b.frag --set N=1,2 {SMALL} -o post.md")).expect(0);
    let post = sandbox.read("post.md");
    let counts = ["#define SCALE 0.25", "#define SCALE 0.75", "place * SCALE"].map(|line| post.matches(line).count());
    assert!(counts == [1, 1, 2] && post.contains("N=1,2"), "{post}");
}

#[test]
fn diff_keeps_shaders_of_one_name_apart_in_any_order() {
    let sandbox = with_fixtures();
    sandbox.write("one/s.frag", sandbox.read("two.frag"));
    sandbox.write("other/s.frag", sandbox.read("zero.frag"));
    sandbox.run(&format!("run one/s.frag other/s.frag {SMALL} -o old.json")).expect(0);
    sandbox.run(&format!("run ./other/s.frag one/s.frag {SMALL} -o new.json")).expect(0);
    let diff = sandbox.run("diff old.json new.json --json").json();
    assert_eq!((cases(&diff).len(), &diff["warnings"]), (2, &json!([])));
}
