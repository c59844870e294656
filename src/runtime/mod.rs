//! Runs a description's plan as passes, or writes it out as C. It knows nothing of where the description came from.

mod adapt;
mod content;
mod export;
mod fit;
mod objects;
mod screen;
mod shading;
#[cfg(test)]
mod tests;
mod usual;

pub use adapt::{Adapted, Target};
pub use content::{encode, filled, number_of};
pub use export::{Expected, Export, Exported, PartDraw, SceneDraws};
pub use fit::{check_fit, check_room, pad_blocks, stated_format};
pub use objects::{Objects, geometry};
pub use screen::{CORNERS, FragmentOutput};
pub use shading::{Linked, adapt, compile, components, is_named};
pub use usual::{Moment, furnish};
