//! The program as its users run it. This is one test binary because each takes long to link.
#![cfg(target_os = "linux")]

mod answers;
mod apis;
mod broken_shaders;
mod calls;
mod compare;
mod conditions;
mod desktop;
mod drivers;
mod editor;
mod engine;
mod export;
mod faults;
mod files;
mod formats;
mod gpgpu;
mod licences;
mod models;
mod oracle;
mod piglit;
mod render;
mod shared_memory;
#[path = "../../src/testing/skip.rs"]
mod skip;
mod support;
mod techniques;
mod user_files;
mod window;
