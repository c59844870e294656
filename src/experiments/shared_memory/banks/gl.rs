//! The kernel of `banks` in OpenGL.

use anyhow::Result;
use glam::UVec3;

use super::super::assembly::Expected;
use super::super::outputs::UNWRITTEN;
use super::work::{Access, Element, Memory, Output, Pattern, UNROLLED, WORKGROUP};
use crate::gpu::{Buffer, Compiler, Frame, Program};
use crate::measure::{Case, Check};

pub struct Kernel {
    pattern: Pattern,
    program: Program,
    cells: Buffer,
    sums: Buffer,
}

impl Kernel {
    pub fn new(compiler: &mut Compiler, pattern: Pattern) -> Result<Self> {
        let (gpu, element) = (compiler.gpu().clone(), pattern.element);
        gpu.capabilities().require_workgroup(WORKGROUP, pattern.shared_bytes())?;
        let defines = pattern
            .defines()
            .with("WORKGROUP", WORKGROUP)
            .with("CELL", if element.is_packed() { Element::Uint } else { element });
        let program = compiler.compute("experiments/shared_memory/banks.comp", &defines)?;
        let cells = Buffer::storage(&gpu, "the rows", u64::from(pattern.words()) * 4)?;
        cells.write(&pattern.initial_words());
        let sums = Buffer::storage(&gpu, "the sums", u64::from(pattern.threads()) * 4)?;
        sums.fill(UNWRITTEN);
        Ok(Self { pattern, program, cells, sums })
    }

    fn output(&self) -> Result<Output> {
        self.pattern.output([&self.cells, &self.sums], Buffer::read)
    }

    fn expected_assembly(&self) -> Expected {
        let Pattern { memory, access, element, .. } = self.pattern;
        let instruction = match (memory, access, element) {
            (Memory::Shared, Access::Read, _) => ("LDS", UNROLLED as usize),
            (Memory::Shared, Access::Write, Element::Short | Element::Byte) => ("ATOMS", UNROLLED as usize),
            (Memory::Shared, Access::Write, _) => ("STS", UNROLLED as usize),
            (Memory::Global, Access::Read, _) => ("LDB", 1),
            (Memory::Global, Access::Write, Element::Short | Element::Byte) => ("ATOMB", 1),
            // The other stores the thread's sum.
            (Memory::Global, Access::Write, _) => ("STB", 2),
        };
        Expected { instructions: vec![instruction], shared_bytes: self.pattern.shared_bytes() }
    }
}

impl Case for Kernel {
    fn run(&mut self, frame: &mut Frame) -> Result<()> {
        frame.pass("dispatch", |pass| {
            pass.program(&self.program)?
                .uniform("u_pitch", self.pattern.pitch())
                .uniform("u_steps", self.pattern.steps())
                .uniform("u_rows", self.pattern.rows())
                .uniform("u_one", 1u32)
                .storage("Cells", &self.cells)
                .storage("Sums", &self.sums)
                .dispatch(UVec3::new(self.pattern.workgroups, 1, 1))
        })
    }

    fn check(&mut self) -> Result<Check> {
        let check = Check::compared(self.pattern.fault(&self.output()?));
        Ok(self.expected_assembly().confirm(self.program.assembly().as_deref(), check))
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::super::super::testing::compiler;
    use super::*;
    use crate::gpu::Unsupported;
    use crate::measure::Switch;

    #[test]
    fn every_kind_of_access_matches_the_cpu_and_another_stride_does_not() {
        let mut compiler = compiler();
        let kinds = Memory::VARIANTS.iter().flat_map(|&memory| Access::VARIANTS.iter().map(move |&a| (memory, a)));
        for ((memory, access), &element) in kinds.flat_map(|kind| Element::VARIANTS.iter().map(move |e| (kind, e))) {
            for (stride, padding) in [(0, Switch::Off), (3, Switch::Off), (32, Switch::On)] {
                let pattern = Pattern { memory, access, element, stride, padding, workgroups: 3, ..Pattern::DEFAULT };
                let mut kernel = Kernel::new(&mut compiler, pattern).unwrap();
                assert!(kernel.check().unwrap().fault.is_some(), "{pattern:?} passes without running");
                Frame::once(compiler.gpu(), |frame| kernel.run(frame)).unwrap();
                let check = kernel.check().unwrap();
                assert_eq!((check.fault, check.unranked), (None, None), "{pattern:?}");
                let other = Pattern { stride: stride + 2, ..pattern };
                // Unpadded, every stride writes the same words of global memory.
                let alike = (memory, access, stride) == (Memory::Global, Access::Write, 3);
                assert!(alike || other.fault(&kernel.output().unwrap()).is_some(), "{pattern:?}");
            }
        }
    }

    #[test]
    fn rows_that_do_not_fit_in_shared_memory_are_unsupported() {
        let error = Kernel::new(&mut compiler(), Pattern { stride: 65536, ..Pattern::DEFAULT }).err().unwrap();
        assert!(error.is::<Unsupported>() && error.to_string().contains("bytes of shared memory"), "{error}");
    }
}
