//! The program as its users run it. This is one test binary because each takes long to link.
#![cfg(target_os = "linux")]

mod answers;
mod apis;
mod broken_shaders;
mod compare;
mod desktop;
mod engine;
mod faults;
mod gpgpu;
mod outside_files;
mod render;
mod shared_memory;
mod support;
mod user_files;
mod window;
