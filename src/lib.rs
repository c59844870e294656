//! vitro: an OpenGL experiment harness.

pub mod gpu;
pub mod measure;
pub mod oit;
pub mod report;
pub mod scene;
pub mod system;
mod text;
