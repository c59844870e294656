//! vitro, an OpenGL experiment harness. The program is the product: this library exports only its entry point.

mod app;
mod calls;
mod cli;
mod cuda;
mod description;
mod experiments;
mod files;
mod glsl;
mod gpu;
mod kernel;
mod measure;
mod oit;
mod opencl;
mod report;
mod runtime;
mod scene;
mod system;
#[cfg(test)]
mod testing;
mod text;
mod toml_file;

/// Runs the command in this process's arguments, and gives its exit status.
///
/// Measurements start the current executable again as their worker, so call this first thing in `main`.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
