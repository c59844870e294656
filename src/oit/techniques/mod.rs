//! The techniques that need Rust, for a loop, a pool or state across frames; and the one that runs a file.

mod binned;
pub mod file;
pub mod lists;
mod peeling;
mod pool;
mod sorted;
mod stamps;
mod stochastic;
mod strips;
mod tuned;

pub use lists::stage_axis;

use super::method::Method;

/// The first is the default.
pub fn in_rust() -> Vec<Method> {
    [
        vec![tuned::method(), binned::method()],
        lists::methods(),
        peeling::methods(),
        vec![stochastic::method()],
        sorted::methods(),
    ]
    .concat()
}
