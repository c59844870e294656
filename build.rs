//! Shaders are embedded by folder, so a file added there has to trigger a build.

fn main() {
    println!("cargo::rerun-if-changed=glsl");
}
