//! Every dependency, on every system, can be used under a permissive licence.

use std::process::Command;

use crate::support::Ran;

/// The last two are those of egui's fonts.
const ALLOWED: &str =
    "MIT Apache-2.0 BSD-2-Clause BSD-3-Clause ISC Zlib BSL-1.0 CC0-1.0 Unicode-3.0 OFL-1.1 Ubuntu-font-1.0";

fn is_permissive(expression: &str) -> bool {
    let is_allowed = |id: spdx::LicenseId| ALLOWED.split(' ').any(|name| name == id.name);
    spdx::Expression::parse_mode(expression, spdx::ParseMode::LAX)
        .is_ok_and(|parsed| parsed.evaluate(|term| term.license.id().is_some_and(is_allowed)))
}

#[test]
fn every_dependency_is_permissively_licensed() {
    assert!(["GPL-3.0-only", "MIT AND MPL-2.0", ""].iter().all(|expression| !is_permissive(expression)));
    let arguments = "tree --locked --target all --prefix none --no-dedupe --format {l}|{p}".split(' ');
    let ran = Ran::from(Command::new(env!("CARGO")).args(arguments).output().unwrap()).expect(0);
    let crates = std::collections::BTreeSet::from_iter(ran.output.lines().filter_map(|line| line.split_once('|')));
    let others = Vec::from_iter(crates.iter().filter(|(licence, _)| !is_permissive(licence)));
    assert!(crates.len() > 100 && others.is_empty(), "{others:#?}");
}
