//! All that a linked program takes, asked of the driver.

use std::cell::Cell;
use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use glam::{IVec3, UVec3};
use glow::HasContext;

use super::{Gpu, Primitive, Stage, Target, Unsupported};
use crate::glsl::Expanded;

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
    Texture { is_image: bool, is_shadow: bool, target: Target, scalar: Scalar },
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
    pub number: u32,
}

impl Slot {
    pub fn is_writable(&self) -> bool {
        match self.takes {
            Takes::Buffer { kind, .. } => kind != BufferKind::Uniform,
            Takes::Texture { is_image, .. } => is_image,
        }
    }
}

/// Where a uniform is, and whether a call may leave it alone.
pub(super) struct Location {
    pub at: Option<glow::UniformLocation>,
    pub has_value: Cell<bool>,
}

/// Slots are numbered afresh, whatever bindings the text states. OpenGL ES cannot do that for storage blocks and images.
#[derive(Default)]
pub struct Interface {
    pub uniforms: Vec<Variable>,
    /// One for each uniform.
    pub(super) locations: Vec<Location>,
    /// In order of name.
    pub slots: Vec<Slot>,
    pub vertex_inputs: Vec<Variable>,
    pub(super) input_locations: HashMap<String, u32>,
    /// Uniforms and vertex inputs of types that cannot be supplied.
    pub others: Vec<String>,
    pub workgroup_size: UVec3,
    /// What a geometry or tessellation stage emits.
    emits: Option<Primitive>,
    pub(super) compile_time: Duration,
}

impl Interface {
    pub(super) fn unread(compile_time: Duration) -> Self {
        Self { compile_time, ..Self::default() }
    }

    /// What transform feedback gets from a draw of these.
    pub fn emitted_for(&self, drawn: Primitive) -> Primitive {
        self.emits.unwrap_or(match drawn {
            Primitive::Points => Primitive::Points,
            Primitive::Lines | Primitive::LineStrip | Primitive::LineLoop => Primitive::Lines,
            _ => Primitive::Triangles,
        })
    }

    /// # Safety
    /// The program is linked from these stages.
    pub(super) unsafe fn of(
        gpu: &Gpu,
        program: glow::Program,
        stages: &[(Stage, &Expanded)],
        compile_time: Duration,
    ) -> Self {
        let (mut this, mut workgroup_size) = (Self::unread(compile_time), [1; 3]);
        let has = |wanted| stages.iter().any(|(stage, _)| *stage == wanted);
        // SAFETY: the caller's promise; a workgroup's size is three values.
        unsafe {
            gpu.gl().use_program(Some(program));
            this.find_uniforms(gpu, program);
            this.find_storage_blocks(gpu, program);
            this.find_vertex_stages(gpu, program, has);
            if let Some(get) = gpu.extra().get_program_parameter.filter(|_| has(Stage::Compute)) {
                get(program.0.get(), glow::COMPUTE_WORK_GROUP_SIZE, workgroup_size.as_mut_ptr());
            }
            let locate = |Variable { name, .. }: &Variable| Location {
                at: gpu.gl().get_uniform_location(program, name),
                has_value: stages.iter().any(|(_, text)| text.initialises(name)).into(),
            };
            this.locations = this.uniforms.iter().map(locate).collect();
        }
        this.slots.sort_by(|a, b| a.name.cmp(&b.name));
        Self { workgroup_size: IVec3::from(workgroup_size).as_uvec3(), ..this }
    }

    /// # Safety
    /// The program is current.
    pub(super) unsafe fn preset(&self, gl: &glow::Context, name: &str, values: Option<&[f64]>) -> Result<()> {
        let index = self.uniforms.iter().position(|own| own.name == name).context("there is no such uniform")?;
        let (variable @ Variable { scalar, columns, rows, .. }, location) =
            (&self.uniforms[index], &self.locations[index]);
        location.has_value.set(true);
        let Some(values) = values else { return Ok(()) };
        ensure!(values.len() == variable.components() as usize, "`{name}` has another number of components");
        let floats: Vec<f32> = values.iter().map(|&value| value as f32).collect();
        let ints: Vec<i32> = values.iter().map(|&value| value as i64 as i32).collect();
        // SAFETY: the caller's promise, and glow takes the count from the slice.
        unsafe {
            let (at, uints) = (location.at.as_ref(), bytemuck::cast_slice(&ints));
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
        Ok(())
    }

    /// Also their blocks, samplers, images and atomic counters.
    ///
    /// # Safety
    /// The program is linked and current.
    unsafe fn find_uniforms(&mut self, gpu: &Gpu, program: glow::Program) {
        let (gl, has_blocks) = (gpu.gl(), gpu.capabilities().version >= (3, 1));
        // SAFETY: the caller's promise; glow sizes every buffer.
        unsafe {
            let block_count =
                if has_blocks { gl.get_program_parameter_i32(program, glow::ACTIVE_UNIFORM_BLOCKS) } else { 0 };
            let mut blocks = vec![Vec::new(); block_count as usize];
            let (mut counters, mut next_unit) = (Vec::new(), [0, 0]);
            for index in 0..gl.get_active_uniforms(program) {
                let Some(found) = gl.get_active_uniform(program, index) else { continue };
                let ask = |property| {
                    if has_blocks { gl.get_active_uniforms_parameter(program, &[index], property)[0] } else { -1 }
                };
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
                    let Some(takes @ Takes::Texture { is_image, .. }) = texture_type(found.utype) else {
                        self.others.push(found.name);
                        continue;
                    };
                    for element in 0..found.size {
                        let name = match found.name.strip_suffix("[0]") {
                            Some(array) => format!("{array}[{element}]"),
                            None => found.name.clone(),
                        };
                        let (mut number, at) =
                            ([next_unit[usize::from(is_image)]], gl.get_uniform_location(program, &name));
                        next_unit[usize::from(is_image)] += 1;
                        match at {
                            Some(at) if is_image && gpu.capabilities().profile.is_embedded() => {
                                gl.get_uniform_i32(program, &at, &mut number)
                            }
                            at => gl.uniform_1_i32(at.as_ref(), number[0]),
                        }
                        let number = number[0] as u32;
                        self.slots.push(Slot { name, takes: takes.clone(), number });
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
                let wanted = [glow::BUFFER_BINDING, glow::BUFFER_DATA_SIZE];
                let [number, least_bytes] =
                    properties(gpu, program, glow::ATOMIC_COUNTER_BUFFER, buffer as u32, wanted)
                        .map(|value| value as u32);
                let takes = Takes::Buffer { kind: BufferKind::Counters, least_bytes, members: Vec::new() };
                self.slots.push(Slot { name: name.trim_end_matches("[0]").into(), takes, number });
            }
        }
    }

    /// # Safety
    /// The program is linked.
    unsafe fn find_storage_blocks(&mut self, gpu: &Gpu, program: glow::Program) {
        use glow::*;
        // SAFETY: the caller's promise.
        let names = |interface| unsafe { resource_names(gpu, program, interface) };
        let (blocks, variables) = (names(SHADER_STORAGE_BLOCK), names(BUFFER_VARIABLE));
        let mut members = vec![Vec::new(); blocks.len()];
        for (index, name) in (0..).zip(variables) {
            let [block, kind, length, row_major] =
                properties(gpu, program, BUFFER_VARIABLE, index, [BLOCK_INDEX, TYPE, ARRAY_SIZE, IS_ROW_MAJOR]);
            let layout = properties(gpu, program, BUFFER_VARIABLE, index, [OFFSET, ARRAY_STRIDE, MATRIX_STRIDE]);
            let is_nested = name.contains("].") || name.contains("][");
            let outer =
                properties(gpu, program, BUFFER_VARIABLE, index, [TOP_LEVEL_ARRAY_SIZE, TOP_LEVEL_ARRAY_STRIDE]);
            if let Some((block, variable)) = members.get_mut(block as usize).zip(variable(&name, kind as u32, length)) {
                block.push(member(variable, layout, row_major, if is_nested { outer } else { [1, 0] }));
            }
        }
        for (number, (name, members)) in (0..).zip(blocks.into_iter().zip(members)) {
            let [bytes, stated] =
                properties(gpu, program, SHADER_STORAGE_BLOCK, number, [BUFFER_DATA_SIZE, BUFFER_BINDING]);
            let number = if gpu.capabilities().profile.is_embedded() {
                stated as u32
            } else {
                // SAFETY: the caller's promise.
                unsafe { gpu.gl().shader_storage_block_binding(program, number, number) };
                number
            };
            let takes = Takes::Buffer { kind: BufferKind::Storage, least_bytes: bytes as u32, members };
            self.slots.push(Slot { name, takes, number });
        }
    }

    /// # Safety
    /// The program is linked.
    unsafe fn find_vertex_stages(&mut self, gpu: &Gpu, program: glow::Program, has: impl Fn(Stage) -> bool) {
        let gl = gpu.gl();
        // SAFETY: the caller's promise; a stage is asked about only if the program has it.
        unsafe {
            let inputs = (0..gl.get_active_attributes(program)).filter_map(|i| gl.get_active_attribute(program, i));
            for input in inputs.filter(|input| !input.name.starts_with("gl_")) {
                self.input_locations
                    .extend(gl.get_attrib_location(program, &input.name).map(|at| (input.name.clone(), at)));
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
}

/// Zeros on a context older than OpenGL 4.3.
fn properties<const N: usize>(
    gpu: &Gpu,
    program: glow::Program,
    interface: u32,
    index: u32,
    wanted: [u32; N],
) -> [i32; N] {
    let (mut values, program, count) = ([0; N], program.0.get(), N as i32);
    if let Some(get) = gpu.extra().get_program_resource {
        // SAFETY: both arrays' lengths are passed with them.
        unsafe { get(program, interface, index, count, wanted.as_ptr(), count, &mut 0, values.as_mut_ptr()) };
    }
    values
}

/// In order of index. None before OpenGL 4.3.
///
/// # Safety
/// The program is linked.
unsafe fn resource_names(gpu: &Gpu, program: glow::Program, interface: u32) -> Vec<String> {
    let Some((count_of, name_of)) = gpu.extra().get_program_interface.zip(gpu.extra().get_program_resource_name) else {
        return Vec::new();
    };
    let mut count = 0;
    // SAFETY: the caller's promise.
    unsafe { count_of(program.0.get(), interface, glow::ACTIVE_RESOURCES, &mut count) };
    let name = |index| {
        let (mut name, mut length) = ([0u8; 256], 0);
        // SAFETY: the buffer's length is passed with it.
        unsafe { name_of(program.0.get(), interface, index, 256, &mut length, name.as_mut_ptr().cast()) };
        String::from_utf8_lossy(&name[..length as usize]).into_owned()
    };
    (0..count as u32).map(name).collect()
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

fn texture_type(kind: u32) -> Option<Takes> {
    use glow::*;
    let shadows = [
        (Target::OneD, SAMPLER_1D_SHADOW),
        (Target::TwoD, SAMPLER_2D_SHADOW),
        (Target::Rectangle, SAMPLER_2D_RECT_SHADOW),
        (Target::Array, SAMPLER_2D_ARRAY_SHADOW),
        (Target::Cube, SAMPLER_CUBE_SHADOW),
        (Target::OneDArray, SAMPLER_1D_ARRAY_SHADOW),
        (Target::CubeArray, SAMPLER_CUBE_MAP_ARRAY_SHADOW),
    ];
    if let Some((target, _)) = shadows.into_iter().find(|(_, known)| *known == kind) {
        return Some(Takes::Texture { is_image: false, is_shadow: true, target, scalar: Scalar::Float });
    }
    let table = [
        (false, Target::OneD, [SAMPLER_1D, INT_SAMPLER_1D, UNSIGNED_INT_SAMPLER_1D]),
        (false, Target::TwoD, [SAMPLER_2D, INT_SAMPLER_2D, UNSIGNED_INT_SAMPLER_2D]),
        (false, Target::ThreeD, [SAMPLER_3D, INT_SAMPLER_3D, UNSIGNED_INT_SAMPLER_3D]),
        (false, Target::Rectangle, [SAMPLER_2D_RECT, INT_SAMPLER_2D_RECT, UNSIGNED_INT_SAMPLER_2D_RECT]),
        (false, Target::Array, [SAMPLER_2D_ARRAY, INT_SAMPLER_2D_ARRAY, UNSIGNED_INT_SAMPLER_2D_ARRAY]),
        (false, Target::Cube, [SAMPLER_CUBE, INT_SAMPLER_CUBE, UNSIGNED_INT_SAMPLER_CUBE]),
        (false, Target::OneDArray, [SAMPLER_1D_ARRAY, INT_SAMPLER_1D_ARRAY, UNSIGNED_INT_SAMPLER_1D_ARRAY]),
        (
            false,
            Target::CubeArray,
            [SAMPLER_CUBE_MAP_ARRAY, INT_SAMPLER_CUBE_MAP_ARRAY, UNSIGNED_INT_SAMPLER_CUBE_MAP_ARRAY],
        ),
        (false, Target::Buffer, [SAMPLER_BUFFER, INT_SAMPLER_BUFFER, UNSIGNED_INT_SAMPLER_BUFFER]),
        (
            false,
            Target::Multisample,
            [SAMPLER_2D_MULTISAMPLE, INT_SAMPLER_2D_MULTISAMPLE, UNSIGNED_INT_SAMPLER_2D_MULTISAMPLE],
        ),
        (
            false,
            Target::MultisampleArray,
            [SAMPLER_2D_MULTISAMPLE_ARRAY, INT_SAMPLER_2D_MULTISAMPLE_ARRAY, UNSIGNED_INT_SAMPLER_2D_MULTISAMPLE_ARRAY],
        ),
        (true, Target::Buffer, [IMAGE_BUFFER, INT_IMAGE_BUFFER, UNSIGNED_INT_IMAGE_BUFFER]),
        (true, Target::OneD, [IMAGE_1D, INT_IMAGE_1D, UNSIGNED_INT_IMAGE_1D]),
        (true, Target::TwoD, [IMAGE_2D, INT_IMAGE_2D, UNSIGNED_INT_IMAGE_2D]),
        (true, Target::ThreeD, [IMAGE_3D, INT_IMAGE_3D, UNSIGNED_INT_IMAGE_3D]),
        (true, Target::Rectangle, [IMAGE_2D_RECT, INT_IMAGE_2D_RECT, UNSIGNED_INT_IMAGE_2D_RECT]),
        (true, Target::Array, [IMAGE_2D_ARRAY, INT_IMAGE_2D_ARRAY, UNSIGNED_INT_IMAGE_2D_ARRAY]),
        (true, Target::Cube, [IMAGE_CUBE, INT_IMAGE_CUBE, UNSIGNED_INT_IMAGE_CUBE]),
    ];
    table.into_iter().find_map(|(is_image, target, kinds)| {
        let place = kinds.iter().position(|&known| known == kind)?;
        let scalar = [Scalar::Float, Scalar::Int, Scalar::Uint][place];
        Some(Takes::Texture { is_image, is_shadow: false, target, scalar })
    })
}
