//! piglit's own runner is the judge of the reader of its format. `tools/piglit` fetches it, and its files.

use std::process::Command;

use crate::skip::skip;
use crate::support::{Ran, Sandbox, cases};

#[test]
fn a_sample_gets_the_runners_results_and_none_passes_that_fails_there() {
    let (root, sandbox) = (env!("CARGO_MANIFEST_DIR"), Sandbox::new());
    let (folder, script) = (format!("{root}/target/piglit"), format!("{root}/tools/piglit"));
    let fetched = Ran::from(Command::new(&script).arg(&folder).output().unwrap());
    if fetched.status != Some(0) {
        return skip(&format!("piglit could not be fetched: {}", fetched.errors));
    }
    let listed = Ran::from(Command::new("find").args([&folder, "-name", "*.shader_test"]).output().unwrap()).output;
    let (mut files, mut random) = (Vec::from_iter(listed.lines()), fastrand::Rng::with_seed(1));
    files.sort_unstable();
    random.shuffle(&mut files);
    let count = std::env::var("VITRO_PIGLIT_FILES").map_or(40, |own| own.parse().unwrap());
    let results = |text: &str| {
        sandbox.write("a.shader_test", text);
        let theirs = Ran::from(Command::new(&script).arg(&folder).arg(sandbox.path("a.shader_test")).output().unwrap());
        let ran = sandbox.run("run a.shader_test --quick --json");
        let status = (!ran.output.is_empty()).then(|| cases(&ran.json())[0]["status"].to_string());
        let own = [("\"ok\"", "pass"), ("\"unsupported\"", "skip")]
            .into_iter()
            .find(|(own, _)| Some(*own) == status.as_deref());
        (status.map_or("refused", |_| own.map_or("fail", |own| own.1)), theirs.output.trim().to_owned())
    };
    let (mut alike, mut spoilt) = (0, 0);
    for file in &files[..count] {
        let text = String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
        let (own, theirs) = results(&text);
        assert!(own != "pass" || theirs == "pass", "{file}: {theirs}");
        alike += usize::from(own == theirs);
        // Nearly all of them pass, so one without its last draw shows whether a failure is seen.
        if let Some((before, after)) = text.rsplit_once("\ndraw ").filter(|_| own == "pass") {
            let (own, theirs) = results(&format!("{before}\n#{after}"));
            assert!(own == theirs, "{file} without its last draw: {own} against {theirs}");
            spoilt += usize::from(theirs == "fail");
        }
    }
    println!("{alike} of {count} alike; {spoilt} spoilt copies fail in both");
    assert!(alike * 100 >= count * 85 && spoilt * 3 > count, "{alike} of {count}, and {spoilt}");
}

#[test]
fn another_command_is_refused_by_its_name_and_line() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        ("[test]\nssbo 0 16", ":4: vitro does not run the command `ssbo`"),
        ("[vertex program]", ":3: vitro does not run the section"),
    ] {
        sandbox.write("a.shader_test", format!("[require]\nGLSL >= 1.10\n{text}"));
        sandbox.run("run a.shader_test").expect(2).saying(&[cause]);
    }
}
