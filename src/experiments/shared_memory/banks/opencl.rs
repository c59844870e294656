//! The kernel of `banks` in OpenCL.

use anyhow::Result;
use glam::UVec2;

use super::super::outputs::UNWRITTEN;
use super::work::{Element, Pattern, WORKGROUP};
use crate::gpu::{Compiler, Frame};
use crate::kernel::{Api, Argument, Kernel, Memory, Queue, Shape};
use crate::measure::{Case, Check, open_queue};

pub struct OpenClCase {
    queue: Queue,
    pattern: Pattern,
    kernel: Kernel,
    cells: Memory,
    sums: Memory,
}

impl OpenClCase {
    pub fn new(compiler: &mut Compiler, pattern: Pattern) -> Result<Self> {
        let (queue, element) = (open_queue(Api::Opencl, compiler.gpu())?, pattern.element);
        let name = match element {
            Element::Uint => "uint",
            Element::Float => "float",
            Element::Vec2 => "float2",
            Element::Vec4 => "float4",
            Element::Short => "ushort",
            Element::Byte => "uchar",
        };
        let defines = pattern
            .defines()
            .with("TYPE", name)
            .with("CELL", if element.is_packed() { "uint" } else { name })
            .with("CELL_WORDS", element.cell_words());
        let shape = Shape::row(WORKGROUP, pattern.shared_bytes());
        Ok(Self {
            kernel: queue.kernel(compiler, "experiments/shared_memory/banks.cl", &defines, shape)?,
            cells: queue.upload("the rows", &pattern.initial_words())?,
            sums: queue.filled("the sums", pattern.threads().into(), UNWRITTEN)?,
            queue,
            pattern,
        })
    }
}

impl Case for OpenClCase {
    fn run(&mut self, _frame: &mut Frame) -> Result<()> {
        let words = [self.pattern.pitch(), self.pattern.steps(), self.pattern.rows(), 1];
        let arguments = Argument::list(&[&self.cells, &self.sums], &words);
        self.queue.launch("dispatch", &self.kernel, UVec2::new(self.pattern.workgroups, 1), &arguments);
        Ok(())
    }

    fn check(&mut self) -> Result<Check> {
        let output = self.pattern.output([&self.cells, &self.sums], |memory, words| self.queue.read(memory, words))?;
        Ok(Check::compared(self.pattern.fault(&output)))
    }

    fn queue(&self) -> Option<&Queue> {
        Some(&self.queue)
    }
}
