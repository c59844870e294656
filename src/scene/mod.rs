//! Models, generators and cameras. No OpenGL.
//!
//! Model formats, generators and scene files all fill an `Assembly` in double precision, which is then baked into a
//! [`Scene`].

mod assembly;
mod camera;
mod colour;
pub mod conditions;
pub mod coplanar;
mod file;
mod formats;
mod generators;
mod limits;
mod look;
mod maps;
mod mesh;
mod model;
mod normals;
mod picture;
mod polygon;
mod source;
#[cfg(test)]
pub mod testing;

pub use camera::{Camera, DEFAULT_FOV_DEGREES, Projection, Up};
pub use colour::{Background, Srgb};
pub use conditions::{BlendMode, Conditions, Emissive, ToneMap};
pub use file::{SetUp, fits};
pub use look::{ColourBy, Faces, PartStyle, PartStyles};
pub use model::{AlphaMode, Bounds, Material, Part, Scene, Shape, Texture, Vertex, Wrap};
pub use picture::Picture;
pub use source::{DEFAULT, EXTENSIONS, built_in, check_exists, identity, is_built_in, load, load_geometry, mesh_bytes};
