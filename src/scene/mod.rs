//! Models, generators and cameras. No OpenGL.

mod camera;
mod model;

pub use camera::{Camera, Projection, Up};
pub use model::{AlphaMode, Bounds, Material, Part, Scene, Texture, Vertex, Wrap};
