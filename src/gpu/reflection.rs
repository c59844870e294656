//! All that a program takes, asked of the driver. This is for shaders that vitro has never seen.

use anyhow::{Result, ensure};
use glam::UVec3;
use glow::HasContext;

use super::{Gpu, Primitive, Program, Stage, Target, Unsupported};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Float,
    Double,
    Int,
    Uint,
    Bool,
}

/// A scalar, vector or matrix, or an array of them. An array's name has no `[0]`.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub scalar: Scalar,
    pub columns: u32,
    pub rows: u32,
    /// Zero for an array that is as long as its buffer.
    pub length: u32,
}

impl Variable {
    pub fn components(&self) -> u32 {
        self.columns * self.rows * self.length
    }
}

/// A variable in a block. Distances are in bytes.
#[derive(Clone, Debug)]
pub struct Member {
    pub variable: Variable,
    pub offset: u32,
    /// Between elements, between columns, and between rows.
    pub strides: [u32; 3],
    /// The length and stride of an array of structures that it lies in.
    pub outer: [u32; 2],
}

#[derive(Clone, Debug)]
pub enum Takes {
    Buffer { kind: BufferKind, least_bytes: u32, members: Vec<Member> },
    Texture { is_image: bool, target: Target, scalar: Scalar },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum BufferKind {
    Storage = glow::SHADER_STORAGE_BUFFER,
    Uniform = glow::UNIFORM_BUFFER,
    Counters = glow::ATOMIC_COUNTER_BUFFER,
}

#[derive(Clone, Debug)]
pub struct Slot {
    pub name: String,
    pub takes: Takes,
    pub(super) number: u32,
}

impl Slot {
    pub fn is_writable(&self) -> bool {
        match self.takes {
            Takes::Buffer { kind, .. } => kind != BufferKind::Uniform,
            Takes::Texture { is_image, .. } => is_image,
        }
    }
}

/// A linked program with its slots numbered afresh, whatever bindings its text states.
pub struct Reflected {
    pub(super) program: Program,
    gpu: Gpu,
    pub uniforms: Vec<Variable>,
    /// In order of name.
    pub slots: Vec<Slot>,
    pub vertex_inputs: Vec<Variable>,
    /// Uniforms and vertex inputs of types that cannot be supplied.
    pub others: Vec<String>,
    pub workgroup_size: UVec3,
    /// What a geometry or tessellation stage emits.
    pub(super) emits: Option<Primitive>,
}

impl Reflected {
    pub fn new(gpu: &Gpu, program: Program) -> Result<Self> {
        let workgroup_size = program.activate()?.workgroup_size;
        let (uniforms, slots, vertex_inputs, others) = Default::default();
        let mut this =
            Self { program, gpu: gpu.clone(), uniforms, slots, vertex_inputs, others, workgroup_size, emits: None };
        // SAFETY: the program is linked and current.
        unsafe {
            this.find_uniforms();
            this.find_storage_blocks();
            this.find_vertex_stages();
        }
        this.slots.sort_by(|a, b| a.name.cmp(&b.name));
        gpu.check("asking what a program takes")?;
        Ok(this)
    }

    /// Sets a uniform from all its components, a matrix column by column.
    pub fn set_uniform(&self, variable: &Variable, values: &[f64]) -> Result<()> {
        let Variable { name, scalar, columns, rows, .. } = variable;
        ensure!(values.len() == variable.components() as usize, "`{name}` has another number of components");
        self.program.activate()?;
        let gl = self.gpu.gl();
        let floats: Vec<f32> = values.iter().map(|&value| value as f32).collect();
        let ints: Vec<i32> = values.iter().map(|&value| value as i64 as i32).collect();
        // SAFETY: the program is current, and glow takes the count from the slice.
        unsafe {
            let location = gl.get_uniform_location(self.program.name(), name);
            let (at, uints) = (location.as_ref(), bytemuck::cast_slice(&ints));
            match (scalar, columns, rows) {
                (Scalar::Double, ..) => {
                    return Err(Unsupported(format!("`{name}` is a double, which vitro sets only in a block")).into());
                }
                (Scalar::Float, 1, 1) => gl.uniform_1_f32_slice(at, &floats),
                (Scalar::Float, 1, 2) => gl.uniform_2_f32_slice(at, &floats),
                (Scalar::Float, 1, 3) => gl.uniform_3_f32_slice(at, &floats),
                (Scalar::Float, 1, _) => gl.uniform_4_f32_slice(at, &floats),
                (Scalar::Float, 2, 2) => gl.uniform_matrix_2_f32_slice(at, false, &floats),
                (Scalar::Float, 2, 3) => gl.uniform_matrix_2x3_f32_slice(at, false, &floats),
                (Scalar::Float, 2, _) => gl.uniform_matrix_2x4_f32_slice(at, false, &floats),
                (Scalar::Float, 3, 2) => gl.uniform_matrix_3x2_f32_slice(at, false, &floats),
                (Scalar::Float, 3, 3) => gl.uniform_matrix_3_f32_slice(at, false, &floats),
                (Scalar::Float, 3, _) => gl.uniform_matrix_3x4_f32_slice(at, false, &floats),
                (Scalar::Float, _, 2) => gl.uniform_matrix_4x2_f32_slice(at, false, &floats),
                (Scalar::Float, _, 3) => gl.uniform_matrix_4x3_f32_slice(at, false, &floats),
                (Scalar::Float, ..) => gl.uniform_matrix_4_f32_slice(at, false, &floats),
                (Scalar::Uint, _, 1) => gl.uniform_1_u32_slice(at, uints),
                (Scalar::Uint, _, 2) => gl.uniform_2_u32_slice(at, uints),
                (Scalar::Uint, _, 3) => gl.uniform_3_u32_slice(at, uints),
                (Scalar::Uint, ..) => gl.uniform_4_u32_slice(at, uints),
                (_, _, 1) => gl.uniform_1_i32_slice(at, &ints),
                (_, _, 2) => gl.uniform_2_i32_slice(at, &ints),
                (_, _, 3) => gl.uniform_3_i32_slice(at, &ints),
                _ => gl.uniform_4_i32_slice(at, &ints),
            }
        }
        self.gpu.check(&format!("setting `{name}`"))
    }

    /// Also their blocks, samplers, images and atomic counters.
    ///
    /// # Safety
    /// The program is linked and current.
    unsafe fn find_uniforms(&mut self) {
        let (gl, program) = (self.gpu.gl(), self.program.name());
        // SAFETY: the caller's promise; glow sizes every buffer.
        unsafe {
            let block_count = gl.get_program_parameter_i32(program, glow::ACTIVE_UNIFORM_BLOCKS);
            let mut blocks = vec![Vec::new(); block_count as usize];
            let (mut counters, mut next_unit) = (Vec::new(), [0, 0]);
            for index in 0..gl.get_active_uniforms(program) {
                let Some(found) = gl.get_active_uniform(program, index) else { continue };
                let ask = |property| gl.get_active_uniforms_parameter(program, &[index], property)[0];
                if let Some(variable) = variable(&found.name, found.utype, found.size) {
                    let layout =
                        [glow::UNIFORM_OFFSET, glow::UNIFORM_ARRAY_STRIDE, glow::UNIFORM_MATRIX_STRIDE].map(ask);
                    match blocks.get_mut(ask(glow::UNIFORM_BLOCK_INDEX) as usize) {
                        Some(block) => block.push(member(variable, layout, ask(glow::UNIFORM_IS_ROW_MAJOR), [1, 0])),
                        None if found.name.starts_with("gl_") => {}
                        None => self.uniforms.push(variable),
                    }
                } else if found.utype == glow::UNSIGNED_INT_ATOMIC_COUNTER {
                    counters.push((
                        ask(glow::UNIFORM_ATOMIC_COUNTER_BUFFER_INDEX),
                        ask(glow::UNIFORM_OFFSET),
                        found.name,
                    ));
                } else {
                    let Some((is_image, target, scalar)) = texture_type(found.utype) else {
                        self.others.push(found.name);
                        continue;
                    };
                    for element in 0..found.size {
                        let name = match found.name.strip_suffix("[0]") {
                            Some(array) => format!("{array}[{element}]"),
                            None => found.name.clone(),
                        };
                        let number = next_unit[usize::from(is_image)];
                        next_unit[usize::from(is_image)] += 1;
                        gl.uniform_1_i32(gl.get_uniform_location(program, &name).as_ref(), number as i32);
                        self.slots.push(Slot { name, takes: Takes::Texture { is_image, target, scalar }, number });
                    }
                }
            }
            for (number, members) in (0..).zip(blocks) {
                let bytes = gl.get_active_uniform_block_parameter_i32(program, number, glow::UNIFORM_BLOCK_DATA_SIZE);
                gl.uniform_block_binding(program, number, number);
                let takes = Takes::Buffer { kind: BufferKind::Uniform, least_bytes: bytes as u32, members };
                self.slots.push(Slot { name: gl.get_active_uniform_block_name(program, number), takes, number });
            }
            // Counters that share a binding share a buffer, which is named after the first.
            counters.sort();
            counters.dedup_by_key(|(buffer, ..)| *buffer);
            for (buffer, _, name) in counters {
                let properties = [glow::BUFFER_BINDING, glow::BUFFER_DATA_SIZE];
                let [number, least_bytes] =
                    self.properties(glow::ATOMIC_COUNTER_BUFFER, buffer as u32, properties).map(|value| value as u32);
                let takes = Takes::Buffer { kind: BufferKind::Counters, least_bytes, members: Vec::new() };
                self.slots.push(Slot { name: name.trim_end_matches("[0]").into(), takes, number });
            }
        }
    }

    /// # Safety
    /// The program is linked.
    unsafe fn find_storage_blocks(&mut self) {
        use glow::*;
        // SAFETY: the caller's promise.
        let names = |interface| unsafe { super::program::resource_names(&self.gpu, self.program.name(), interface) };
        let (blocks, variables) = (names(SHADER_STORAGE_BLOCK), names(BUFFER_VARIABLE));
        let mut members = vec![Vec::new(); blocks.len()];
        for (index, name) in (0..).zip(variables) {
            let [block, kind, length, row_major] =
                self.properties(BUFFER_VARIABLE, index, [BLOCK_INDEX, TYPE, ARRAY_SIZE, IS_ROW_MAJOR]);
            let layout = self.properties(BUFFER_VARIABLE, index, [OFFSET, ARRAY_STRIDE, MATRIX_STRIDE]);
            let is_nested = name.contains("].") || name.contains("][");
            let outer = self.properties(BUFFER_VARIABLE, index, [TOP_LEVEL_ARRAY_SIZE, TOP_LEVEL_ARRAY_STRIDE]);
            if let Some((block, variable)) = members.get_mut(block as usize).zip(variable(&name, kind as u32, length)) {
                block.push(member(variable, layout, row_major, if is_nested { outer } else { [1, 0] }));
            }
        }
        for (number, (name, members)) in (0..).zip(blocks.into_iter().zip(members)) {
            let [bytes] = self.properties(SHADER_STORAGE_BLOCK, number, [BUFFER_DATA_SIZE]);
            // Linking has bound each block to its own index.
            let takes = Takes::Buffer { kind: BufferKind::Storage, least_bytes: bytes as u32, members };
            self.slots.push(Slot { name, takes, number });
        }
    }

    /// # Safety
    /// The program is linked.
    unsafe fn find_vertex_stages(&mut self) {
        let (gl, program) = (self.gpu.gl(), self.program.name());
        let has = |wanted| self.program.sources().any(|(stage, _)| stage == wanted);
        // SAFETY: the caller's promise; a stage is asked about only if the program has it.
        unsafe {
            let inputs = (0..gl.get_active_attributes(program)).filter_map(|i| gl.get_active_attribute(program, i));
            for input in inputs.filter(|input| !input.name.starts_with("gl_")) {
                match variable(&input.name, input.atype, input.size).filter(|own| own.scalar != Scalar::Double) {
                    Some(variable) => self.vertex_inputs.push(variable),
                    None => self.others.push(input.name),
                }
            }
            let ask = |property| gl.get_program_parameter_i32(program, property) as u32;
            let emitted = match () {
                () if has(Stage::Geometry) => ask(glow::GEOMETRY_OUTPUT_TYPE),
                () if !has(Stage::TessEvaluation) => return,
                () if ask(glow::TESS_GEN_POINT_MODE) != 0 => glow::POINTS,
                () => ask(glow::TESS_GEN_MODE),
            };
            self.emits = Some(match emitted {
                glow::POINTS => Primitive::Points,
                glow::LINE_STRIP | glow::ISOLINES => Primitive::Lines,
                _ => Primitive::Triangles,
            });
        }
    }

    /// Zeros on a context older than OpenGL 4.3.
    fn properties<const N: usize>(&self, interface: u32, index: u32, wanted: [u32; N]) -> [i32; N] {
        let (mut values, program, count) = ([0; N], self.program.name().0.get(), N as i32);
        if let Some(get) = self.gpu.extra().get_program_resource {
            // SAFETY: both arrays' lengths are passed with them.
            unsafe { get(program, interface, index, count, wanted.as_ptr(), count, &mut 0, values.as_mut_ptr()) };
        }
        values
    }
}

fn member(variable: Variable, [offset, element, vector]: [i32; 3], row_major: i32, outer: [i32; 2]) -> Member {
    let scalar = if variable.scalar == Scalar::Double { 8 } else { 4 };
    let strides = if row_major == 0 { [element, vector, scalar] } else { [element, scalar, vector] };
    let whole = |value: i32| value.max(0) as u32;
    Member { variable, offset: whole(offset), strides: strides.map(whole), outer: outer.map(whole) }
}

fn variable(name: &str, kind: u32, length: i32) -> Option<Variable> {
    use glow::*;
    // By columns, and then by rows.
    let floats = [
        [FLOAT, FLOAT_VEC2, FLOAT_VEC3, FLOAT_VEC4],
        [NONE, FLOAT_MAT2, FLOAT_MAT2x3, FLOAT_MAT2x4],
        [NONE, FLOAT_MAT3x2, FLOAT_MAT3, FLOAT_MAT3x4],
        [NONE, FLOAT_MAT4x2, FLOAT_MAT4x3, FLOAT_MAT4],
    ];
    let doubles = [
        [DOUBLE, DOUBLE_VEC2, DOUBLE_VEC3, DOUBLE_VEC4],
        [NONE, DOUBLE_MAT2, DOUBLE_MAT2x3, DOUBLE_MAT2x4],
        [NONE, DOUBLE_MAT3x2, DOUBLE_MAT3, DOUBLE_MAT3x4],
        [NONE, DOUBLE_MAT4x2, DOUBLE_MAT4x3, DOUBLE_MAT4],
    ];
    let tables: [(Scalar, &[[u32; 4]]); 5] = [
        (Scalar::Float, &floats),
        (Scalar::Double, &doubles),
        (Scalar::Int, &[[INT, INT_VEC2, INT_VEC3, INT_VEC4]]),
        (Scalar::Uint, &[[UNSIGNED_INT, UNSIGNED_INT_VEC2, UNSIGNED_INT_VEC3, UNSIGNED_INT_VEC4]]),
        (Scalar::Bool, &[[BOOL, BOOL_VEC2, BOOL_VEC3, BOOL_VEC4]]),
    ];
    tables.into_iter().find_map(|(scalar, table)| {
        let place = table.as_flattened().iter().position(|&known| known == kind)? as u32;
        let name = name.strip_suffix("[0]").unwrap_or(name).to_owned();
        Some(Variable { name, scalar, columns: place / 4 + 1, rows: place % 4 + 1, length: length.max(0) as u32 })
    })
}

/// Whether it is an image, its target, and what its texels are read as.
fn texture_type(kind: u32) -> Option<(bool, Target, Scalar)> {
    use glow::*;
    let table = [
        (false, Target::OneD, [SAMPLER_1D, INT_SAMPLER_1D, UNSIGNED_INT_SAMPLER_1D]),
        (false, Target::TwoD, [SAMPLER_2D, INT_SAMPLER_2D, UNSIGNED_INT_SAMPLER_2D]),
        (false, Target::ThreeD, [SAMPLER_3D, INT_SAMPLER_3D, UNSIGNED_INT_SAMPLER_3D]),
        (false, Target::Rectangle, [SAMPLER_2D_RECT, INT_SAMPLER_2D_RECT, UNSIGNED_INT_SAMPLER_2D_RECT]),
        (false, Target::Array, [SAMPLER_2D_ARRAY, INT_SAMPLER_2D_ARRAY, UNSIGNED_INT_SAMPLER_2D_ARRAY]),
        (false, Target::Cube, [SAMPLER_CUBE, INT_SAMPLER_CUBE, UNSIGNED_INT_SAMPLER_CUBE]),
        (true, Target::OneD, [IMAGE_1D, INT_IMAGE_1D, UNSIGNED_INT_IMAGE_1D]),
        (true, Target::TwoD, [IMAGE_2D, INT_IMAGE_2D, UNSIGNED_INT_IMAGE_2D]),
        (true, Target::ThreeD, [IMAGE_3D, INT_IMAGE_3D, UNSIGNED_INT_IMAGE_3D]),
        (true, Target::Rectangle, [IMAGE_2D_RECT, INT_IMAGE_2D_RECT, UNSIGNED_INT_IMAGE_2D_RECT]),
        (true, Target::Array, [IMAGE_2D_ARRAY, INT_IMAGE_2D_ARRAY, UNSIGNED_INT_IMAGE_2D_ARRAY]),
        (true, Target::Cube, [IMAGE_CUBE, INT_IMAGE_CUBE, UNSIGNED_INT_IMAGE_CUBE]),
    ];
    table.into_iter().find_map(|(is_image, target, kinds)| {
        let place = kinds.iter().position(|&known| known == kind)?;
        Some((is_image, target, [Scalar::Float, Scalar::Int, Scalar::Uint][place]))
    })
}
