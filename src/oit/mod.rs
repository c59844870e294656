//! Order-independent transparency: a scene's upload, one module a technique, and their CPU references.

mod average;
mod census;
mod cuda;
mod depth_range;
mod display;
mod exact;
mod fidelity;
mod k_buffer;
mod lists;
mod method;
mod mlab;
mod moments;
mod peeling;
mod pool;
mod probe;
mod reference;
mod renderer;
mod slots;
mod sorted;
mod stochastic;
mod strips;
mod surfaces;
mod targets;
#[cfg(test)]
mod tests;
mod tuned;
mod unsorted;
mod verify;
mod view;
mod weighted;

pub use census::{Census, DepthCounts};
pub use cuda::{CudaResolve, Storage};
pub use display::{Display, MARK_COLOUR, Overlay, heat_colour};
pub use exact::{Exact, PixelLayer};
pub use fidelity::{Fidelity, difference, flip_colour};
pub use method::{ARRAY_SIZES, FRAMES, LAYERS, METHODS, MOMENT_COUNTS, PASS_LIMITS, SAMPLE_COUNTS};
pub use method::{Method, ResolveStage, Setting, Settings, Sort, Weight};
pub use renderer::{FrameReport, Renderer};
pub use surfaces::Surfaces;
pub use verify::verify;
pub use view::{Faces, View, ViewOptions};
