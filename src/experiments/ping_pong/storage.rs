//! The formats that cells are kept in, and what each really keeps on this device.

use anyhow::Result;
use glam::UVec2;
use serde::Deserialize;
use strum::{Display, VariantArray};

use super::canvas::{self, Shader};
use super::field::Field;
use crate::gpu::{Compiler, Format, Frame, Gpu, Need, Pass, Rect, Target, Texture, Transfer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Storage {
    Rgba2,
    Rgba8,
    Rgba16f,
    Rgba32f,
    R8,
    /// 32 booleans of a row in each texel.
    R32ui,
}

#[derive(Clone, Copy, Debug)]
pub struct Precision {
    /// A channel's size, as the driver states it.
    pub queried_bits: u32,
    /// For fixed point: how many different values a ramp from 0 to 1 comes back with.
    pub levels: Option<u32>,
    /// For floats: how many bits after the leading one come back.
    pub mantissa_bits: Option<u32>,
}

impl Precision {
    /// For fixed point this goes by the ramp, not by the driver's word.
    pub fn stored_bits(&self) -> u32 {
        self.levels.map_or(self.queried_bits, |levels| levels.next_power_of_two().ilog2())
    }

    /// The distance between two stored values just under 1.
    pub fn step(&self) -> f64 {
        let of_floats = self.mantissa_bits.map(|bits| 0.5f64.powi(bits as i32 + 1));
        self.levels.map(|levels| f64::from(levels.max(2) - 1).recip()).or(of_floats).unwrap_or(0.0)
    }
}

impl Storage {
    pub fn format(self) -> Format {
        match self {
            Self::Rgba2 => Format::Rgba2,
            Self::Rgba8 => Format::Rgba8,
            Self::Rgba16f => Format::Rgba16f,
            Self::Rgba32f => Format::Rgba32f,
            Self::R8 => Format::R8,
            Self::R32ui => Format::R32ui,
        }
    }

    pub fn channels(self) -> usize {
        if matches!(self, Self::R8 | Self::R32ui) { 1 } else { 4 }
    }

    pub fn texels_for(self, cells: UVec2) -> UVec2 {
        if self == Self::R32ui { cells.with_x(cells.x.div_ceil(32)) } else { cells }
    }

    /// The nearest to the format that OpenGL has. It has none for 2 bits a channel.
    pub fn transfer(self, gpu: &Gpu) -> Transfer {
        let halves = self == Self::Rgba16f && gpu.capabilities().has(Need::HalfFloatTransfers);
        if halves { Transfer::RGBA_HALVES } else { self.format().transfer() }
    }

    pub fn write(self, texture: &Texture, field: &Field) -> Result<()> {
        let whole = Rect::whole(texture.size());
        if self == Self::R32ui {
            let word = |cells: &[f64]| cells.iter().rev().fold(0u32, |word, &cell| word << 1 | cell as u32);
            let rows = field.values.chunks(field.size.x as usize);
            let words: Vec<u32> = rows.flat_map(|row| row.chunks(32).map(word)).collect();
            return texture.write(whole, Format::R32ui.transfer(), &words);
        }
        let values: Vec<f32> = field.values.iter().map(|&value| value as f32).collect();
        texture.write(whole, self.floats(), &values)
    }

    pub fn read(self, texture: &Texture, size: UVec2) -> Result<Field> {
        let values = if self == Self::R32ui {
            let bits = |row| (0..size.x as usize).map(move |x| f64::from(bit(row, x)));
            texture.read::<u32>()?.chunks(texture.size().x as usize).flat_map(bits).collect()
        } else {
            let mut values = vec![0f32; size.as_usizevec2().element_product() * self.channels()];
            texture.read_into(self.floats(), &mut values)?;
            values.into_iter().map(f64::from).collect()
        };
        Ok(Field { size, channels: self.channels(), values })
    }

    fn floats(self) -> Transfer {
        if self.channels() == 4 { Transfer::RGBA_FLOATS } else { Format::R32f.transfer() }
    }

    /// Asks the driver, and then writes values and sees which come back.
    pub fn precision(self, gpu: &Gpu) -> Result<Precision> {
        const RAMP: UVec2 = UVec2::new(256, 32);
        let texture = Texture::new(gpu, "a ramp", self.format(), RAMP)?;
        let through = |value_at: &dyn Fn(i32) -> f64| -> Result<Vec<f64>> {
            let cells = (0..RAMP.element_product() as i32).flat_map(|index| vec![value_at(index); self.channels()]);
            self.write(&texture, &Field { size: RAMP, channels: self.channels(), values: cells.collect() })?;
            Ok(self.read(&texture, RAMP)?.values.into_iter().step_by(self.channels()).collect())
        };
        let mut precision = Precision { queried_bits: texture.channel_bits()[0], levels: None, mantissa_bits: None };
        match self {
            Self::Rgba2 | Self::Rgba8 | Self::R8 => {
                let mut levels = through(&|index| f64::from(index) / f64::from(RAMP.element_product() - 1))?;
                levels.dedup();
                precision.levels = Some(levels.len() as u32);
            }
            Self::Rgba16f | Self::Rgba32f => {
                let with_bit = |index: i32| 0.5 + 0.5f64.powi(index.min(40) + 2);
                let kept = (0..).zip(through(&with_bit)?).take_while(|&(index, back)| back == with_bit(index));
                precision.mantissa_bits = Some(kept.count() as u32);
            }
            Self::R32ui => {}
        }
        Ok(precision)
    }

    /// What is stored when a shader writes each of these.
    pub fn keeps_of(self, compiler: &mut Compiler, values: [f32; 2]) -> Result<[f64; 2]> {
        let gpu = compiler.gpu().clone();
        let shader = Shader::new(compiler, "constant", canvas::defines(Target::TwoD, false))?;
        let (texture, target) = canvas::drawable(&gpu, self.format(), UVec2::ONE)?;
        let kept = |value| -> Result<f64> {
            let draw = |pass: &mut Pass| shader.cover(pass, &target, |call| _ = call.uniform("u_value", value));
            Frame::once(&gpu, |frame| frame.pass("clamp", draw))?;
            Ok(self.read(&texture, UVec2::ONE)?.values[0])
        };
        Ok([kept(values[0])?, kept(values[1])?])
    }
}

fn bit(row: &[u32], x: usize) -> u32 {
    row[x / 32] >> (x % 32) & 1
}
