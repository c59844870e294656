//! A test that cannot run says so, and in CI it fails.

use std::io::Write;

#[track_caller]
pub fn skip(reason: &str) {
    assert!(std::env::var_os("CI").is_none(), "no test is skipped in CI, but {reason}");
    // The harness would hide `eprintln!`.
    let _ = writeln!(std::io::stderr(), "SKIPPED {}: {reason}", std::thread::current().name().unwrap_or_default());
}
