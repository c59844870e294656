//! Inputs on which a careless harness would print something false, with their right answers.

mod findings;
mod outputs;
mod reading;
mod reports;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Ran, Sandbox};

const SMALL: &str = "--quick --size 64x64";
const HEAD: &str = "#version 430\nin vec2 place;\n";

fn with_fixtures() -> Sandbox {
    let (sandbox, fixtures) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/answers/."));
    assert!(Command::new("cp").arg("-r").arg(fixtures).arg(sandbox.path("")).status().unwrap().success());
    sandbox
}

fn finding<'a>(record: &'a Value, words: &str) -> (&'a str, &'a str) {
    let findings = record["findings"].as_array().unwrap();
    let found = findings.iter().find(|finding| finding["claim"].as_str().unwrap().contains(words));
    let found = found.unwrap_or_else(|| panic!("no `{words}` in {findings:#?}"));
    (found["verdict"].as_str().unwrap(), found["evidence"].as_str().unwrap())
}

/// `different` is part of how they differ.
#[track_caller]
fn assert_compared(sandbox: &Sandbox, files: &str, different: Option<&str>) -> Value {
    let record = sandbox.json(&format!("run {files} {SMALL}"));
    let (verdict, evidence) = finding(&record, "same output");
    assert_eq!(verdict, if different.is_some() { "not-reproduced" } else { "reproduced" }, "{files}: {evidence}");
    assert!(evidence.contains(different.unwrap_or_default()), "{files}: {evidence}");
    record
}

/// A file whose only pass is untimed, and so runs in one process.
fn checked(sandbox: &Sandbox, text: &str) -> Ran {
    sandbox.write("a.toml", format!("axis.size = '8x4'\n[pass.draw]\ntimed = false\n{text}"));
    sandbox.run("run a.toml --json")
}
