//! Turns the calls' pointers into addresses, once it is sure how far the driver will follow them.

use anyhow::{Context, Result, ensure};
use glow::HasContext;

use super::Interpreter;
use super::entry::{Entry, Values};
use super::memory::is_offset;
use super::pixels::pixel_bytes;
use super::screen::attachment;
use super::watch::Question;
use crate::calls::{Length, Scalar, Takes};

impl Interpreter {
    /// What the driver gets for the argument at this place. `list` keeps an array of addresses for the length of the call.
    pub(super) fn argument(
        &mut self,
        (takes, reads): (Takes, bool),
        entry: &Entry,
        (values, place): (&Values, usize),
        list: &mut Vec<usize>,
    ) -> Result<u64> {
        let own = values[place];
        Ok(match takes {
            Takes::Framebuffer if own == 0 => self.screen.name().into(),
            Takes::Attachment(whose) if self.screen.is_meant(whose, values) => attachment(own as u32).into(),
            Takes::Number | Takes::Framebuffer | Takes::Attachment(_) => own,
            Takes::Attachments { whose, count } => {
                let bytes = bytes_of(Length(4, Some(count)), values)?;
                if bytes == 0 || !self.screen.is_meant(whose, values) {
                    return self.passed(own, bytes, true);
                }
                let names = self.memory.read(own, bytes)?.as_chunks().0;
                list.resize(names.len(), 0);
                let changed = bytemuck::cast_slice_mut::<_, u32>(list).iter_mut();
                changed.zip(names).for_each(|(changed, name)| *changed = attachment(u32::from_ne_bytes(*name)));
                self.recording = None;
                list.as_ptr() as u64
            }
            Takes::Sync | Takes::Texel if own == 0 => 0,
            Takes::Values { null_with: Some(other), .. } if own == 0 && values[other] == 0 => 0,
            Takes::Sync => {
                *self.syncs.get(own as usize - 1).filter(|sync| **sync != 0).context("it is no living sync object")?
            }
            Takes::Values { length, .. } => self.passed(own, bytes_of(length, values)?, reads)?,
            Takes::Text { length } => self.memory.text(own, length.map_or(-1, |place| values[place].cast_signed()))?,
            Takes::Texts { count, lengths } => {
                let lengths = lengths.map(|place| values[place]).filter(|pointer| *pointer != 0);
                for (text, at) in self.pointers(own, values[count])?.into_iter().zip(0..) {
                    let length = lengths.map(|start| self.memory.read(start.wrapping_add(at * 4), 4)).transpose()?;
                    list.push(
                        self.memory.text(text, length.map_or(-1, |own| Scalar::I32.load(own).cast_signed()))? as usize
                    );
                }
                list.as_ptr() as u64
            }
            Takes::Setting { name, bytes } => self.padded(own, values_in(values[name] as u32) * bytes)?,
            Takes::Answer if is_offset(own) && entry.name.starts_with("glGetQueryObject") => {
                self.offset(own, glow::QUERY_BUFFER_BINDING)?
            }
            Takes::Answer => self.memory.room_for_answer(own)?,
            Takes::Pixels { length } => {
                self.pixels(own, length.map(|own| bytes_of(own, values)).transpose()?, reads, entry, values)?
            }
            Takes::Texel => self.padded(own, pixel_bytes(entry, values)?)?,
            Takes::Attribute => self.attribute(own, entry, values)?,
            Takes::Indices if self.has_index_buffer()? => self.offset(own, glow::NONE)?,
            Takes::Indices => {
                ensure!(!is_offset(own), "it is an offset, and no buffer is bound to GL_ELEMENT_ARRAY_BUFFER");
                self.indices(entry, values)?.0.as_ptr() as u64
            }
            Takes::Offsets { count } => {
                ensure!(self.has_index_buffer()?, "several draws need a buffer bound to GL_ELEMENT_ARRAY_BUFFER");
                for offset in self.pointers(own, values[count])? {
                    list.push(self.offset(offset, glow::NONE)? as usize);
                }
                list.as_ptr() as u64
            }
            Takes::Indirect => {
                ensure!(!entry.name.contains("Elements") || self.has_index_buffer()?, "it needs a buffer of indices");
                self.offset(own, glow::DRAW_INDIRECT_BUFFER_BINDING)?
            }
        })
    }

    pub(super) fn passed(&self, pointer: u64, bytes: u64, reads: bool) -> Result<u64> {
        if pointer == 0 && bytes == 0 { Ok(0) } else { Ok(self.memory.address(pointer, bytes, !reads)? as u64) }
    }

    fn padded(&mut self, pointer: u64, bytes: u64) -> Result<u64> {
        let (address, step) = self.memory.padded(pointer, bytes)?;
        self.record(step);
        Ok(address)
    }

    fn pointers(&self, array: u64, count: u64) -> Result<Vec<u64>> {
        Ok(self.memory.read(array, count.saturating_mul(8))?.chunks(8).map(|own| Scalar::U64.load(own)).collect())
    }

    /// Into the buffer at this binding, or at one that is known to have one.
    pub(super) fn offset(&mut self, pointer: u64, binding: u32) -> Result<u64> {
        ensure!(is_offset(pointer), "here it is an offset into a buffer object, and cannot be an array");
        ensure!(binding == glow::NONE || self.integer(binding)? != 0, "it is an offset, and no buffer is bound for it");
        Ok(pointer)
    }

    pub(super) fn integer(&mut self, name: u32) -> Result<u64> {
        // SAFETY: only single values are asked for.
        self.ask(Question::Integer(name), |own| unsafe { own.gpu.gl().get_parameter_i32(name) } as u64)
    }

    #[inline]
    pub(super) fn ask(&mut self, question: Question, of_driver: impl FnOnce(&Self) -> u64) -> Result<u64> {
        ensure!(!self.is_in_primitive, "it cannot come between `glBegin` and `glEnd`");
        Ok(self.watch.recall(question).unwrap_or_else(|| {
            let answer = of_driver(self);
            self.watch.learn(answer);
            answer
        }))
    }
}

fn bytes_of(Length(each, count): Length, values: &Values) -> Result<u64> {
    let count = count.map_or(1, |place| values[place].cast_signed());
    ensure!(count >= 0, "its length is {count}");
    Ok(each.saturating_mul(count as u64))
}

/// Of a setting such as `GL_TEXTURE_BORDER_COLOR`.
fn values_in(setting: u32) -> u64 {
    const LIGHTS: std::ops::RangeInclusive<u32> = 0x1200..=0x1203;
    // Those of the fixed function, which glow does not name.
    const FOURS: [u32; 7] = [0x0b53, 0x0b66, 0x1600, 0x1602, 0x2201, 0x2501, 0x2502];
    const THREES: [u32; 3] = [0x1204, 0x1603, 0x8129];
    match setting {
        glow::COLOR | glow::TEXTURE_BORDER_COLOR | glow::TEXTURE_SWIZZLE_RGBA | glow::PATCH_DEFAULT_OUTER_LEVEL => 4,
        glow::PATCH_DEFAULT_INNER_LEVEL => 2,
        _ if LIGHTS.contains(&setting) || FOURS.contains(&setting) => 4,
        _ if THREES.contains(&setting) => 3,
        _ => 1,
    }
}
