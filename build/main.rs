//! Shaders are embedded by folder, so a file added there has to trigger a build. And a Windows program exports nothing
//! unless its linker is told to.

mod registry;

use std::env::var;

/// Defined in `src/gpu/context.rs`.
const EXPORTS: [&str; 2] = ["NvOptimusEnablement", "AmdPowerXpressRequestHighPerformance"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=glsl");
    let (table, invokers) = registry::digest()?;
    std::fs::write(format!("{}/registry.txt", var("OUT_DIR")?), table)?;
    std::fs::write(format!("{}/invokers.rs", var("OUT_DIR")?), invokers)?;
    match (var("CARGO_CFG_TARGET_OS")?.as_str(), var("CARGO_CFG_TARGET_ENV")?.as_str()) {
        ("windows", "msvc") => {
            EXPORTS.iter().for_each(|name| println!("cargo::rustc-link-arg-bins=/EXPORT:{name},DATA"))
        }
        ("windows", _) => {
            let list = format!("{}/exports.def", var("OUT_DIR")?);
            std::fs::write(&list, format!("EXPORTS\n{} DATA\n", EXPORTS.join(" DATA\n")))?;
            println!("cargo::rustc-link-arg-bins={list}");
        }
        _ => {}
    }
    Ok(())
}
