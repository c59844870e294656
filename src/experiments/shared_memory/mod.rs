//! Three experiments on shared memory.
//!
//! Each has the same parts: `work` holds its inputs and their right results and knows no graphics API, `gl` runs the
//! kernel, and `findings` judges a record.

mod assembly;
pub mod banks;
mod comparisons;
mod floats;
mod outputs;
pub mod resample;
#[cfg(test)]
mod testing;
pub mod tile_load;
