//! What an API has to provide.

use std::any::Any;
use std::rc::Rc;

use anyhow::Result;
use glam::UVec2;

use super::KernelDevice;

/// The name of the kernel in every `.cu` and `.cl` file.
pub const ENTRY: &str = "run";

/// A kernel or buffer, which only the driver that made it can look into.
#[derive(Clone)]
pub struct Handle(Rc<dyn Any>);

impl Handle {
    pub fn new(object: impl Any) -> Self {
        Self(Rc::new(object))
    }

    pub fn get<T: Any>(&self) -> &T {
        self.0.downcast_ref().expect("a case uses one API")
    }
}

pub trait Driver: Send + Sync {
    fn device(&self) -> &KernelDevice;

    fn limits(&self) -> Limits;

    /// A fault in the text is a [`crate::gpu::DidNotCompile`].
    fn build(&self, source: &str, shape: Shape) -> Result<Built>;

    fn upload(&self, bytes: &[u8]) -> Result<Handle>;

    /// Reads the start of a buffer.
    fn read(&self, buffer: &Handle, bytes: &mut [u8]) -> Result<()>;

    /// Runs the batches in order and waits. Gives each one's milliseconds by the API's own events.
    fn run(&self, batches: &[Vec<Launch>]) -> Result<Vec<f64>>;
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub workgroup_threads: u64,
    pub shared_bytes: u64,
    pub buffer_bytes: u64,
}

/// What a kernel's workgroup takes. In CUDA, an `extern __shared__` array gets the bytes that no other declares.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub threads: UVec2,
    pub shared_bytes: u64,
}

impl Shape {
    pub fn row(threads: u32, shared_bytes: u64) -> Self {
        Self { threads: UVec2::new(threads, 1), shared_bytes }
    }
}

/// What the compiler says of a kernel, where it does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub registers: Option<u64>,
    /// For one thread. OpenCL calls this private memory.
    pub local_bytes: Option<u64>,
    /// For one workgroup. OpenCL calls this local memory.
    pub shared_bytes: Option<u64>,
}

pub struct Built {
    pub kernel: Handle,
    pub usage: Usage,
    pub log: String,
    /// NVIDIA's intermediate assembly.
    pub ptx: Option<String>,
}

#[derive(Clone)]
pub enum Argument {
    Word(u32),
    Buffer(Handle),
}

pub struct Launch {
    pub kernel: Handle,
    pub workgroups: UVec2,
    pub arguments: Vec<Argument>,
}
