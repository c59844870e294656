//! Order-independent transparency: a scene on the GPU, the techniques that composite it, and their CPU twins.
//!
//! Each file imports only those named after it here: `cuda`, `exact`, `verify`, `display`, `renderer`, `catalogue`,
//! `techniques`, `method`, `technique`, `reference`, `probe`, `census`, `depth_range`, `input`, `surfaces`, `targets`,
//! `picture`, `view`, `layout`, `record`.

mod catalogue;
mod census;
mod cuda;
mod depth_range;
mod display;
mod exact;
mod fidelity;
mod flicker;
mod input;
mod layout;
mod method;
mod picture;
mod probe;
mod record;
mod reference;
mod renderer;
mod surfaces;
mod targets;
mod technique;
mod techniques;
#[cfg(test)]
mod tests;
mod verify;
mod view;

pub use catalogue::{Methods, check_shader_folder};
pub use census::{Census, DepthCounts};
pub use cuda::{CudaResolve, Storage};
pub use display::{Display, MARK_COLOUR, Overlay, heat_colour};
pub use exact::{Exact, PixelLayer};
pub use fidelity::{Fidelity, difference, flip_colour};
pub use flicker::{Flicker, orbit_around};
pub use layout::Layout;
pub use method::{Method, STAGE, Settings};
pub use picture::Picture;
pub use renderer::Renderer;
pub use surfaces::{Gathered, Surfaces};
pub use technique::FrameReport;
pub use verify::verify;
pub use view::{CONDITIONS, View, ViewOptions};

pub use crate::scene::{ColourBy, Faces};
