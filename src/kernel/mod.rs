//! Compute kernels outside OpenGL: the one small interface through which experiments use CUDA and OpenCL.

mod device;
mod driver;
mod queue;

pub use device::{Api, KernelDevice, same_as_gl};
pub use driver::{Argument, Built, Driver, ENTRY, Handle, Launch, Limits, Shape, Usage};
pub use queue::{Kernel, Memory, Queue};
