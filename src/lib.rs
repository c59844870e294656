//! vitro: an OpenGL experiment harness.

pub mod scene;
mod text;
