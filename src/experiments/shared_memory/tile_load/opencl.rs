//! The kernel of `tile-load` in OpenCL.

use anyhow::Result;
use strum::VariantArray;

use super::super::outputs::UNWRITTEN;
use super::work::{Filter, Loader};
use crate::gpu::{Compiler, Defines, Frame};
use crate::kernel::{Api, Argument, Kernel, Memory, Queue, Shape};
use crate::measure::{Case, Check, open_queue};

pub struct OpenClCase {
    queue: Queue,
    filter: Filter,
    kernel: Kernel,
    image: Memory,
    sums: Memory,
}

impl OpenClCase {
    pub fn new(compiler: &mut Compiler, filter: Filter) -> Result<Self> {
        let queue = open_queue(Api::Opencl, compiler.gpu())?;
        let defines = Defines::default()
            .with("RADIUS", filter.radius)
            .with("UNUSED_WORDS", filter.unused_kib * 256)
            .one_of(Loader::VARIANTS, &filter.loader);
        let shape = Shape { threads: filter.workgroup, shared_bytes: filter.shared_bytes() };
        Ok(Self {
            kernel: queue.kernel(compiler, "experiments/shared_memory/tile_load.cl", &defines, shape)?,
            image: queue.upload("the image", &filter.image())?,
            sums: queue.filled("the filtered image", filter.size.as_u64vec2().element_product(), UNWRITTEN)?,
            queue,
            filter,
        })
    }
}

impl Case for OpenClCase {
    fn run(&mut self, _frame: &mut Frame) -> Result<()> {
        let size = self.filter.size;
        let arguments = Argument::list(&[&self.image, &self.sums], &[size.x, size.y, 0]);
        self.queue.launch("dispatch", &self.kernel, self.kernel.covering(size), &arguments);
        Ok(())
    }

    fn check(&mut self) -> Result<Check> {
        let sums = self.queue.read(&self.sums, self.filter.size.element_product() as usize)?;
        Ok(Check::compared(self.filter.fault(&sums)).metric("shared_bytes", self.kernel.usage.shared_bytes))
    }

    fn queue(&self) -> Option<&Queue> {
        Some(&self.queue)
    }
}
