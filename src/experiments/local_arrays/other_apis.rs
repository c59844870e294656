//! The same kernel in CUDA and OpenCL.

use anyhow::Result;
use glam::UVec2;

use super::kernel::{Array, Element, Storage, WORKGROUP_COLUMNS};
use super::{LOCAL_MEMORY, NOWHERE, described, memory_taken_by};
use crate::gpu::{Compiler, Frame};
use crate::kernel::{Api, Argument, Kernel, Memory, Queue, Shape};
use crate::measure::{Case, Check, open_queue};

pub struct KernelCase {
    queue: Queue,
    array: Array,
    size: UVec2,
    kernel: Kernel,
    result: Memory,
    elements: Memory,
    /// New for each run, so that a stale result cannot pass the check.
    seed: u32,
    first_run_bytes: Option<u64>,
}

impl KernelCase {
    pub fn new(compiler: &mut Compiler, api: Api, array: Array, size: UVec2) -> Result<Self> {
        let (queue, pixels) = (open_queue(api, compiler.gpu())?, size.as_u64vec2().element_product());
        let bytes_in = |storage, arrays| if array.storage == storage { array.bytes() * arrays } else { 0 };
        let shape = Shape {
            threads: UVec2::new(WORKGROUP_COLUMNS, array.workgroup / WORKGROUP_COLUMNS),
            shared_bytes: bytes_in(Storage::Shared, array.workgroup.into()),
        };
        let is_float = matches!(array.element, Element::Vec4 | Element::Vec2 | Element::Float);
        let defines = array.defines().with("SCALAR", if is_float { "float" } else { "uint" });
        let path = if api == Api::Cuda { "experiments/local_arrays.cu" } else { "experiments/local_arrays.cl" };
        let mut case = Self {
            kernel: queue.kernel(compiler, path, &defines, shape)?,
            result: queue.filled("the result", pixels, 0)?,
            elements: queue.filled("the arrays of all threads", bytes_in(Storage::Buffer, pixels) / 4, 0)?,
            queue,
            array,
            size,
            seed: 0,
            first_run_bytes: None,
        };
        case.launch();
        let taken = memory_taken_by(compiler.gpu(), || case.queue.finish().map(drop))?;
        case.first_run_bytes = taken.filter(|_| case.queue.device().same_as_gl);
        Ok(case)
    }

    fn launch(&mut self) {
        self.seed = (self.seed + 1) & 255;
        let (touched, UVec2 { x: width, y: height }) = (self.array.touched_count(), self.size);
        for band in self.array.bands(self.size) {
            let words = [touched, self.seed, width, height, band.origin.y, band.origin.y + band.size.y];
            let arguments = Argument::list(&[&self.result, &self.elements], &words);
            self.queue.launch("dispatch", &self.kernel, self.kernel.covering(band.size), &arguments);
        }
    }
}

impl Case for KernelCase {
    fn run(&mut self, _frame: &mut Frame) -> Result<()> {
        self.launch();
        Ok(())
    }

    fn check(&mut self) -> Result<Check> {
        let written = self.queue.read(&self.result, self.size.element_product() as usize)?;
        let fault = self.array.fault(written, self.size.x, self.seed);
        let home = self.kernel.ptx.as_deref().map(|ptx| home_in(ptx, self.array));
        Ok(described(fault, self.array, home, self.first_run_bytes).usage(self.kernel.usage))
    }

    fn queue(&self) -> Option<&Queue> {
        Some(&self.queue)
    }
}

/// Reads PTX, where local memory shows as `.local .align 16 .b8 __local_depot0[4096];`.
fn home_in(ptx: &str, array: Array) -> &'static str {
    let declared = ptx.lines().filter(|line| line.trim_start().starts_with(".local"));
    let mut local_bytes = declared.filter_map(|line| line.split(['[', ']']).nth(1)?.parse::<u64>().ok());
    match array.storage {
        Storage::Local if local_bytes.any(|bytes| bytes >= array.bytes()) => LOCAL_MEMORY,
        Storage::Shared if ptx.contains("ld.shared") => "shared memory",
        Storage::Buffer if ptx.contains("ld.global") => "a buffer",
        _ => NOWHERE,
    }
}
