//! The kernel of `tile-load` in OpenGL.

use anyhow::Result;
use glam::UVec3;
use strum::VariantArray;

use super::super::assembly::Expected;
use super::super::floats::Floats;
use super::super::outputs::UNWRITTEN;
use super::work::{Census, Filter, Loader, count_residents};
use crate::gpu::{Buffer, Call, Compiler, Defines, Frame, Gpu, Pass, Program, Sampling};
use crate::measure::{Case, Check};

const SHADER: &str = "experiments/shared_memory/tile_load.comp";
/// Far longer than a device takes to fill up with workgroups, and well within llvmpipe's budget of iterations.
const LINGERING_STEPS: i32 = 8192;

pub struct Kernel {
    gpu: Gpu,
    filter: Filter,
    program: Program,
    /// The same kernel, with workgroups that sign in and out.
    census_program: Program,
    image: Floats,
    sums: Buffer,
}

impl Kernel {
    pub fn new(compiler: &mut Compiler, filter: Filter) -> Result<Self> {
        let gpu = compiler.gpu().clone();
        gpu.capabilities().require_workgroup(filter.workgroup.element_product(), filter.shared_bytes())?;
        let defines = Defines::default()
            .with("COLUMNS", filter.workgroup.x)
            .with("ROWS", filter.workgroup.y)
            .with("RADIUS", filter.radius)
            .with("UNUSED_WORDS", filter.unused_kib * 256)
            .one_of(Loader::VARIANTS, &filter.loader);
        let census_program = compiler.compute(SHADER, &defines.clone().flag("CENSUS", true))?;
        let program = compiler.compute(SHADER, &defines.flag("CENSUS", false))?;
        let sums = Buffer::storage(&gpu, "the filtered image", filter.size.as_u64vec2().element_product() * 4)?;
        sums.fill(UNWRITTEN);
        let sampling = (filter.loader == Loader::Texture).then_some(Sampling::TEXELS);
        let image = Floats::upload(&gpu, "the image", filter.size, &filter.image(), sampling)?;
        Ok(Self { gpu, filter, program, census_program, image, sums })
    }

    fn call<'p>(&self, pass: &'p mut Pass, program: &'p Program) -> Result<Call<'p>> {
        let mut call = pass.program(program)?;
        call.uniform("u_size", self.filter.size.as_ivec2()).uniform("u_zero", 0u32).storage("Sums", &self.sums);
        match &self.image {
            Floats::Buffer(buffer) => call.storage("Image", buffer),
            Floats::Texture(texture) => call.texture("u_image", texture),
        };
        Ok(call)
    }

    fn take_census(&self, workgroups: u32) -> Result<Census> {
        let census = Buffer::storage_of(&self.gpu, "the census", &[Census::default()])?;
        let dispatch = |pass: &mut Pass| {
            let mut call = self.call(pass, &self.census_program)?;
            call.uniform("u_steps", LINGERING_STEPS).storage("Census", &census).dispatch(UVec3::new(workgroups, 1, 1))
        };
        Frame::once(&self.gpu, |frame| frame.pass("census", dispatch))?;
        census.read_first()
    }
}

impl Case for Kernel {
    fn run(&mut self, frame: &mut Frame) -> Result<()> {
        frame.pass("dispatch", |pass| self.call(pass, &self.program)?.dispatch_over(self.filter.size))
    }

    fn check(&mut self) -> Result<Check> {
        let fault = self.filter.fault(&self.sums.read(self.filter.size.element_product() as usize)?);
        let check = Check::compared(fault).metric("shared_bytes", self.filter.shared_bytes());
        let check = count_residents(check, |workgroups| self.take_census(workgroups))?;
        let instructions = if self.filter.loader.has_tile() { vec![("STS", 1), ("LDS", 1)] } else { Vec::new() };
        let expected = Expected { instructions, shared_bytes: self.filter.shared_bytes() };
        Ok(expected.confirm(self.program.assembly().as_deref(), check))
    }
}

#[cfg(test)]
mod tests {
    use glam::UVec2;

    use super::super::super::testing::compiler;
    use super::*;
    use crate::gpu::Unsupported;
    use crate::kernel::Api;

    #[test]
    fn every_loader_is_right_at_the_edges_of_awkward_images() {
        let mut compiler = compiler();
        // Ragged edges; a border wider than the workgroup; an image smaller than the border.
        let shapes = [([16, 16], 2, [37, 21], 0), ([8, 2], 3, [19, 7], 5), ([5, 3], 4, [2, 1], 0)];
        for (loader, (workgroup, radius, size, unused_kib)) in
            Loader::of(Api::Glsl).flat_map(|loader| shapes.map(|shape| (loader, shape)))
        {
            let filter =
                Filter { api: Api::Glsl, loader, radius, workgroup: workgroup.into(), unused_kib, size: size.into() };
            let mut kernel = Kernel::new(&mut compiler, filter).unwrap();
            let pixels = filter.size.element_product() as usize;
            assert!(filter.fault(&kernel.sums.read(pixels).unwrap()).is_some(), "{filter:?} passes without running");
            Frame::once(compiler.gpu(), |frame| kernel.run(frame)).unwrap();
            assert!(Filter { radius: 1, ..filter }.fault(&kernel.sums.read(pixels).unwrap()).is_some(), "{filter:?}");
            let check = kernel.check().unwrap();
            assert_eq!((check.fault, check.unranked), (None, None), "{filter:?}");
            assert!(check.metrics["resident_workgroups"].as_u64().unwrap() >= 1);
        }
    }

    #[test]
    fn a_workgroup_that_is_too_large_is_unsupported() {
        let side = UVec2::splat(16);
        let fits =
            Filter { api: Api::Glsl, loader: Loader::Flat, radius: 1, workgroup: side, unused_kib: 0, size: side };
        for (filter, reason) in [
            (Filter { workgroup: UVec2::splat(64), ..fits }, "4096 invocations"),
            (Filter { unused_kib: 256, ..fits }, "bytes of shared memory"),
        ] {
            let error = Kernel::new(&mut compiler(), filter).err().unwrap();
            assert!(error.is::<Unsupported>() && error.to_string().contains(reason), "{error}");
        }
    }
}
