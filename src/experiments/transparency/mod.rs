//! Three experiments on transparency: `render` measures one case and keeps its picture, `compare` measures every
//! technique with its error, and `oit-sort` sweeps the exact ones.

mod case;
pub mod compare;
mod cuda;
mod errors;
mod frames;
pub mod render;
pub mod sort;
mod sort_findings;
mod verdict;
mod verdict_words;

pub use self::case::LiveFigures;
