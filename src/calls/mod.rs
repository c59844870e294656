//! OpenGL calls as people write them in C, compiled to code for an interpreter. No OpenGL is needed.

mod code;
mod compiler;
mod declarations;
mod expressions;
mod pointers;
mod registry;
mod source;
mod types;

pub use code::{Array, Call, Code, Handles, Home, OFFSET_BITS, Op, Operator, Program, Register, Variable};
pub use compiler::{Inputs, compile};
pub use pointers::{Length, Takes, Whose};
#[cfg(test)]
pub use registry::Parameter;
pub use registry::{Command, REGISTRY};
pub use source::{literal, names_in};
pub use types::Scalar;
