//! Runs a description's plan as passes. It knows nothing of where the description came from.

mod adapt;
mod content;
mod fit;
mod objects;
mod screen;
mod shading;
#[cfg(test)]
mod tests;
mod usual;

pub use adapt::{Adapted, Target};
pub use content::{encode, filled, number_of};
pub use fit::{check_fit, check_room, pad_blocks, stated_format};
pub use objects::{Objects, geometry};
pub use screen::FragmentOutput;
pub use shading::{Linked, adapt, compile, components, is_named};
pub use usual::{Moment, furnish};
