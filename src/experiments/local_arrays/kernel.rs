//! The shader that declares an array, in any stage and storage, and its CPU twin.

use anyhow::Result;
use glam::{IVec2, UVec2};
use serde::Deserialize;
use strum::{Display, VariantArray};

use crate::gpu::{
    self, Buffer, Compiler, Defines, Format, Framebuffer, Need, Pass, Program, Rect, State, Texture, Unsupported,
};

const SHADER: &str = "experiments/local_arrays.glsl";
pub const WORKGROUP_COLUMNS: u32 = 8;
/// At most this many elements are touched in one submission, for the sake of the GPU watchdog.
const ELEMENTS_A_SUBMISSION: u64 = 1 << 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    Fragment,
    Compute,
    Vertex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Element {
    Vec4,
    Vec2,
    Float,
    Uvec4,
    Uvec2,
    Uint,
}

impl Element {
    pub fn components(self) -> u32 {
        match self {
            Self::Vec4 | Self::Uvec4 => 4,
            Self::Vec2 | Self::Uvec2 => 2,
            Self::Float | Self::Uint => 1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Touched {
    Few,
    None,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Index {
    RunTime,
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Storage {
    Local,
    Shared,
    Buffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Array {
    pub stage: Stage,
    pub length: u32,
    pub element: Element,
    pub touched: Touched,
    pub index: Index,
    pub storage: Storage,
    pub workgroup: u32,
}

impl Array {
    pub const FEW: u32 = 4;
    pub const WORKGROUP: u32 = 64;

    /// For one invocation.
    pub fn bytes(&self) -> u64 {
        u64::from(self.length * self.element.components() * 4)
    }

    pub fn touched_count(&self) -> u32 {
        match self.touched {
            Touched::None => 0,
            Touched::Few => Self::FEW,
            Touched::All => self.length,
        }
    }

    fn require_room(&self, capabilities: &gpu::Capabilities) -> Result<(), Unsupported> {
        capabilities.require(Need::Compute)?;
        match (self.stage, self.storage) {
            (Stage::Vertex | Stage::Fragment, Storage::Shared) => {
                Err(Unsupported("only compute shaders have shared memory".into()))
            }
            (_, Storage::Shared) => {
                capabilities.require_workgroup(self.workgroup, self.bytes() * u64::from(self.workgroup))
            }
            (Stage::Vertex, _) => capabilities.require(Need::VertexStorage),
            _ => Ok(()),
        }
    }

    pub fn defines(&self) -> Defines {
        Defines::default()
            .with("LENGTH", self.length)
            .with("ELEMENT", self.element)
            .with("COMPONENTS", self.element.components())
            .with("TOUCHED", self.touched_count())
            .flag("CONSTANT_INDEX", self.index == Index::Constant)
            .flag("SHARED", self.storage == Storage::Shared)
            .flag("BUFFER", self.storage == Storage::Buffer)
    }

    /// The rows of each submission.
    pub fn bands(&self, size: UVec2) -> impl Iterator<Item = Rect> + use<> {
        let touched = size.as_u64vec2().element_product() * u64::from(self.touched_count());
        Rect::whole(size).split(touched.div_ceil(ELEMENTS_A_SUBMISSION).min(size.y.into()))
    }

    /// How a run's output differs from the CPU's.
    pub fn fault(&self, written: Vec<[u8; 4]>, width: u32, seed: u32) -> Option<String> {
        let pixels = (0..).map(|index| UVec2::new(index % width, index / width));
        let mut wrong = pixels.zip(written).filter(|&(pixel, value)| value != self.expected(pixel, seed));
        let (pixel, value) = wrong.next()?;
        let (count, expected) = (wrong.count() + 1, self.expected(pixel, seed));
        Some(format!("{count} results differ from the CPU's; at {pixel} it is {value:?}, not {expected:?}"))
    }

    /// What the shader writes for a pixel.
    fn expected(&self, pixel: UVec2, seed: u32) -> [u8; 4] {
        let start = [pixel.x + seed, pixel.y, pixel.x ^ pixel.y, seed].map(|value| value & 255);
        std::array::from_fn(|component| {
            let count = if (component as u32) < self.element.components() { self.touched_count() } else { 0 };
            (start[component] * (count + 1) + count * count.saturating_sub(1) / 2) as u8
        })
    }
}

pub struct Kernel {
    pub array: Array,
    pub program: Program,
    result: Texture,
    target: Framebuffer,
    elements: Option<Buffer>,
    /// New for each run, so that a stale picture cannot pass the check.
    seed: u32,
}

impl Kernel {
    pub fn new(compiler: &mut Compiler, array: Array, size: UVec2) -> Result<Self> {
        let gpu = compiler.gpu().clone();
        array.require_room(gpu.capabilities())?;
        let buffer_bytes = array.bytes() * size.as_u64vec2().element_product();
        let in_buffer = array.storage == Storage::Buffer;
        let elements =
            in_buffer.then(|| Buffer::storage(&gpu, "the arrays of all invocations", buffer_bytes)).transpose()?;
        let defines = array.defines();
        let program = match array.stage {
            Stage::Vertex => compiler.program(&[(gpu::Stage::Vertex, SHADER)], &defines),
            Stage::Fragment => compiler.fullscreen(SHADER, &defines),
            Stage::Compute => {
                let rows = array.workgroup / WORKGROUP_COLUMNS;
                compiler.compute(SHADER, &defines.with("WORKGROUP", array.workgroup).with("WORKGROUP_ROWS", rows))
            }
        }?;
        let result = Texture::new(&gpu, "the result", Format::Rgba8, size)?;
        let target = Framebuffer::new(&gpu, "the result", &[&result], None)?;
        Ok(Self { array, program, result, target, elements, seed: 0 })
    }

    pub fn run(&mut self, pass: &mut Pass) -> Result<()> {
        self.seed = (self.seed + 1) & 255;
        for (index, band) in self.array.bands(self.result.size()).enumerate() {
            if index > 0 {
                pass.flush();
            }
            self.run_band(pass, band)?;
        }
        Ok(())
    }

    fn run_band(&self, pass: &mut Pass, band: Rect) -> Result<()> {
        let (stage, size) = (self.array.stage, self.result.size());
        if stage != Stage::Compute {
            let state = State { scissor: Some(band), rasteriser_off: stage == Stage::Vertex, ..State::default() };
            pass.target(&self.target, state);
        }
        let mut call = pass.program(&self.program)?;
        call.uniform("u_touched", self.array.touched_count() as i32)
            .uniform("u_seed", self.seed as i32)
            .uniform("u_width", size.x as i32)
            .uniform("u_pixels", size.element_product() as i32)
            .uniform("u_rows", IVec2::new(band.origin.y as i32, (band.origin.y + band.size.y) as i32))
            .texture("u_result", &self.result);
        if let Some(elements) = &self.elements {
            call.storage("Elements", elements);
        }
        match stage {
            Stage::Vertex => call.draw_points(band.size.element_product()),
            Stage::Fragment => call.draw_fullscreen(),
            Stage::Compute => call.dispatch_over(band.size),
        }
    }

    /// How the last run's output differs from the CPU's.
    pub fn fault(&self) -> Result<Option<String>> {
        Ok(self.array.fault(self.result.read()?, self.result.size().x, self.seed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::{Frame, Gpu, ShaderFiles};

    const BASE: Array = Array {
        stage: Stage::Compute,
        length: 16,
        element: Element::Vec4,
        touched: Touched::Few,
        index: Index::RunTime,
        storage: Storage::Local,
        workgroup: 64,
    };

    #[test]
    fn every_value_of_every_axis_matches_the_cpu_and_a_stale_result_does_not() {
        let gpu = Gpu::headless(None).unwrap();
        let mut arrays = vec![Array { length: 2048, touched: Touched::All, ..BASE }];
        arrays.extend(Element::VARIANTS.iter().map(|&element| Array { element, storage: Storage::Shared, ..BASE }));
        arrays.extend(Touched::VARIANTS.iter().map(|&touched| Array { touched, index: Index::Constant, ..BASE }));
        for &stage in Stage::VARIANTS {
            arrays.extend([Storage::Local, Storage::Buffer].map(|storage| Array {
                stage,
                storage,
                touched: Touched::All,
                ..BASE
            }));
        }
        for array in arrays {
            let mut kernel =
                Kernel::new(&mut Compiler::new(&gpu, ShaderFiles::default()), array, UVec2::new(37, 21)).unwrap();
            Frame::once(&gpu, |frame| frame.pass("run", |pass| kernel.run(pass))).unwrap();
            assert_eq!(kernel.fault().unwrap(), None, "{array:?}");
            kernel.seed += 1;
            assert!(kernel.fault().unwrap().unwrap().starts_with("777 results differ"), "{array:?}");
        }
    }

    #[test]
    fn what_does_not_fit_is_unsupported() {
        let mut compiler = Compiler::new(&Gpu::headless(None).unwrap(), ShaderFiles::default());
        for (array, reason) in [
            (Array { storage: Storage::Shared, length: 2048, ..BASE }, "bytes of shared memory"),
            (Array { storage: Storage::Shared, stage: Stage::Fragment, ..BASE }, "only compute"),
            (Array { storage: Storage::Buffer, length: 2048, ..BASE }, "limit"),
        ] {
            let error = Kernel::new(&mut compiler, array, UVec2::new(1920, 1080)).err().unwrap();
            assert!(error.is::<Unsupported>() && error.to_string().contains(reason), "{error}");
        }
    }
}
