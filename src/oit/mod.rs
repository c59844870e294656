//! Order-independent transparency: a scene's upload, one module a technique, and their CPU references.

mod census;
mod display;
mod lists;
mod method;
mod pool;
mod probe;
mod reference;
mod renderer;
mod surfaces;
mod targets;
#[cfg(test)]
mod tests;
mod tuned;
mod unsorted;
mod verify;
mod view;

pub use census::{Census, DepthCounts};
pub use display::{Display, MARK_COLOUR, Overlay, heat_colour};
pub use method::{ARRAY_SIZES, METHODS, Method, ResolveStage, Setting, Settings, Sort};
pub use renderer::{FrameReport, Renderer};
pub use surfaces::Surfaces;
pub use verify::verify;
pub use view::{View, ViewOptions};
