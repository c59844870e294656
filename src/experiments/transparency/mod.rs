//! Three experiments on transparency: `render` measures one case and keeps its picture, `compare` measures every
//! technique with its error, and `oit-sort` sweeps the exact ones.

mod case;
pub mod compare;
mod cuda;
mod errors;
mod frames;
mod live;
pub mod render;
pub mod sort;
mod sort_findings;
mod verdict;
mod verdict_words;

pub use self::live::{LiveFigures, Wanted, Wish};
