//! OpenGL behind safe types: contexts, owned objects, programs, passes and timers.
//!
//! Every object holds a [`Gpu`], which keeps its context alive, cannot leave its thread, and makes that context
//! current for each call. That is what the `unsafe` blocks here rely on, besides what each one states. Nothing uses direct state
//! access, so old contexts work.
#![allow(unsafe_code)]

mod buffer;
mod call;
mod calls;
mod capabilities;
mod clock;
mod compiler;
mod context;
mod device;
mod draw;
mod feedback;
mod format;
mod frame;
mod framebuffer;
mod headless;
mod inspection;
mod interface;
mod limit;
mod mesh;
mod occlusion;
mod pass;
mod profile;
mod program;
mod query;
mod sampler;
mod source;
mod state;
mod stream;
#[cfg(test)]
pub mod testing;
mod texture;
mod vertices;
mod window;

pub use buffer::Buffer;
pub use call::{Bound, Call};
pub use calls::{Interpreter, ROUNDS_TO_TRUST, Refused};
pub use capabilities::{Capabilities, Need, Unsupported, is_software_renderer};
pub use clock::{Clock, compute_advantage, executes};
pub use compiler::{Compiler, Defines, ShaderListing, ShaderSource};
pub use context::{NoDevice, Role};
pub use device::{GlError, Gpu};
pub use draw::Draw;
pub use feedback::{Captured, Feedback};
pub use format::{Format, Number, Transfer};
pub use frame::{Frame, PassTimes, SubmittedFrame};
pub use framebuffer::{Framebuffer, Incomplete};
pub use headless::device_count;
pub use inspection::{Dump, StageFigures, inspecting_environment};
pub use interface::{BufferKind, Interface, Member, Scalar, Slot, Takes, Variable};
pub use limit::{Limit, Requirement};
pub use mesh::{Attribute, Mesh};
pub use occlusion::Occlusion;
pub use pass::Pass;
pub use profile::Profile;
pub use program::{DidNotCompile, DidNotLink, Program};
pub use sampler::{Sampler, Sampling, Wrap};
pub use source::{ShaderFiles, Stage};
pub use state::{Blend, Convention, Depth, Factor, Rect, State, Stencil};
pub use stream::{Route, Stream, TexelRoute, Traffic};
pub use texture::{SAMPLES, Target, Texture, image_of};
pub use vertices::{Input, Primitive, Vertices};
pub use window::GlWindow;
