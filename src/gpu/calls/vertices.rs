//! Keeps draws within the arrays that old OpenGL lets attributes and indices lie in.

use std::ffi::c_void;

use anyhow::{Context, Result, ensure};
use glow::HasContext;

use super::Interpreter;
use super::entry::{Entry, Name, Values};
use super::memory::is_offset;
use super::pixels::type_bytes;
use super::watch::Question;
use crate::calls::{REGISTRY, Scalar};

/// Where every attribute is in a buffer object.
const ANY_NUMBER: u64 = u64::MAX;
const FIXED_FUNCTION: [&str; 8] =
    ["VERTEX", "NORMAL", "COLOR", "SECONDARY_COLOR", "FOG_COORD", "INDEX", "EDGE_FLAG", "TEXTURE_COORD"];

impl Interpreter {
    pub(super) fn attribute(&mut self, pointer: u64, entry: &Entry, values: &Values) -> Result<u64> {
        if pointer == 0 {
            return Ok(0);
        } else if is_offset(pointer) || self.integer(glow::ARRAY_BUFFER_BINDING)? != 0 {
            return self.offset(pointer, glow::ARRAY_BUFFER_BINDING);
        }
        let ((address, room), value) = (self.memory.lasting(pointer)?, |name| entry.value(name, values));
        let (each, is_packed) =
            type_bytes(value(Name::Type).map_or(glow::BYTE, |own| own as u32)).context("its `type` is unknown")?;
        let numbers = value(Name::Size).unwrap_or(if entry.name.contains("Normal") { 3 } else { 1 }).min(4);
        let bytes = (each * if is_packed { 1 } else { numbers }).max(1);
        let stride = value(Name::Stride).filter(|stride| *stride != 0).unwrap_or(bytes);
        let vertices = room.checked_sub(bytes).map_or(0, |rest| rest / stride + 1);
        self.watch.rooms.entry(address).and_modify(|fewest| *fewest = vertices.min(*fewest)).or_insert(vertices);
        Ok(address)
    }

    #[inline]
    pub(super) fn has_index_buffer(&mut self) -> Result<bool> {
        // SAFETY: a binding is one value.
        let bound = |own: &Self| unsafe { own.gpu.gl().get_parameter_i32(glow::ELEMENT_ARRAY_BUFFER_BINDING) } as u64;
        let name = self.watch.latest[1].map_or_else(|| self.ask(Question::Indices, bound), Ok)?;
        Ok(*self.watch.latest[1].insert(name) != 0)
    }

    /// Those that a draw has in an array, and their type.
    pub(super) fn indices(&self, entry: &Entry, values: &Values) -> Result<(&[u8], Scalar)> {
        let [pointer, count, kind] =
            [Name::Indices, Name::Count, Name::Type].map(|name| entry.value(name, values).unwrap_or(0));
        let kinds = [(glow::UNSIGNED_BYTE, Scalar::U8), (glow::UNSIGNED_SHORT, Scalar::U16)];
        let kind = kinds.into_iter().find(|(own, _)| u64::from(*own) == kind).map_or(Scalar::U32, |(_, kind)| kind);
        Ok((self.memory.read(pointer, count.saturating_mul(kind.bytes()))?, kind))
    }

    #[inline]
    pub(super) fn check_vertices(&mut self, entry: &Entry, values: &Values) -> Result<()> {
        if self.watch.latest[0] == Some(ANY_NUMBER) {
            return Ok(());
        }
        let room = self.watch.latest[0].map_or_else(|| self.ask(Question::Vertices, Self::vertices_in_arrays), Ok)?;
        if *self.watch.latest[0].insert(room) == ANY_NUMBER { Ok(()) } else { self.check_reach(room, entry, values) }
    }

    fn check_reach(&mut self, room: u64, entry: &Entry, values: &Values) -> Result<()> {
        ensure!(room > 0, "an enabled attribute has no buffer, and no array that vitro can check");
        let value = |name| entry.value(name, values).map(u64::cast_signed);
        let is_single = value(Name::DrawCount).is_none();
        let [lowest, highest] = match (value(Name::First), value(Name::Count), value(Name::Indices)) {
            (Some(first), Some(count), None) if is_single => [first, first + count - 1],
            (None, Some(_), Some(_)) if is_single && !self.has_index_buffer()? => {
                let is_restart = |own: &&[u8]| own.iter().all(|byte| *byte == u8::MAX);
                let (bytes, kind) = self.indices(entry, values)?;
                let restarts = self.program.names.contains("GL_PRIMITIVE_RESTART_FIXED_INDEX")
                    && bytes.chunks(kind.bytes() as usize).any(|own| is_restart(&own))
                    && self.integer(glow::PRIMITIVE_RESTART_FIXED_INDEX)? != 0;
                let (bytes, base) = (self.indices(entry, values)?.0, value(Name::BaseVertex).unwrap_or(0));
                let drawn = || bytes.chunks(kind.bytes() as usize).filter(|own| !restarts || !is_restart(own));
                let all = || drawn().map(|own| kind.load(own).cast_signed());
                [all().min(), all().chain(value(Name::End)).max()].map(|index| index.unwrap_or(0) + base)
            }
            _ => anyhow::bail!(
                "with attributes in arrays, vitro checks only single draws whose indices are in an array too"
            ),
        };
        let fits = lowest >= 0 && highest < room.cast_signed();
        ensure!(fits, "it reads the vertices {lowest} to {highest}, and an attribute's array has {room}");
        Ok(())
    }

    /// The fewest that an enabled attribute without a buffer has.
    fn vertices_in_arrays(&self) -> u64 {
        let (gl, mut fewest) = (self.gpu.gl(), ANY_NUMBER);
        let mut note = |address: *mut c_void| {
            let room = self.watch.rooms.get(&(address as u64)).filter(|_| !self.watch.has_rebinders);
            fewest = fewest.min(room.copied().unwrap_or(0));
        };
        // SAFETY: each function has its type here, is asked only where the context has it, and gives one value.
        unsafe {
            type Ask<T> = unsafe extern "system" fn(u32, u32, *mut T);
            let number: Ask<i32> = std::mem::transmute(self.gpu.address_of("glGetVertexAttribiv"));
            let pointer: Ask<*mut c_void> = std::mem::transmute(self.gpu.address_of("glGetVertexAttribPointerv"));
            for index in 0..gl.get_parameter_i32(glow::MAX_VERTEX_ATTRIBS) as u32 {
                let (mut is_enabled, mut buffer, mut address) = (0, 0, std::ptr::null_mut());
                number(index, glow::VERTEX_ATTRIB_ARRAY_ENABLED, &mut is_enabled);
                if is_enabled != 0 {
                    number(index, glow::VERTEX_ATTRIB_ARRAY_BUFFER_BINDING, &mut buffer);
                    pointer(index, glow::VERTEX_ATTRIB_ARRAY_POINTER, &mut address);
                    (buffer == 0).then(|| note(address));
                }
            }
            if self.gpu.capabilities().profile.api() != "compatibility" {
                return fewest;
            }
            let pointer: unsafe extern "system" fn(u32, *mut *mut c_void) =
                std::mem::transmute(self.gpu.address_of("glGetPointerv"));
            let choose_unit: unsafe extern "system" fn(u32) =
                std::mem::transmute(self.gpu.address_of("glClientActiveTexture"));
            let named = |name: &str| REGISTRY.constants[name] as u32;
            let [chosen, units] = ["GL_CLIENT_ACTIVE_TEXTURE", "GL_MAX_TEXTURE_COORDS"]
                .map(|name| gl.get_parameter_i32(named(name)) as u32);
            let further = (1..units).map(|unit| (unit, FIXED_FUNCTION[7]));
            for (unit, array) in FIXED_FUNCTION.map(|array| (0, array)).into_iter().chain(further) {
                let (mut address, name) = (std::ptr::null_mut(), |end| named(&format!("GL_{array}_ARRAY{end}")));
                choose_unit(glow::TEXTURE0 + unit);
                if gl.is_enabled(name("")) && gl.get_parameter_i32(name("_BUFFER_BINDING")) == 0 {
                    pointer(name("_POINTER"), &mut address);
                    note(address);
                }
            }
            choose_unit(chosen);
        }
        fewest
    }
}
