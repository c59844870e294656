//! The content of a buffer or texture on the CPU: making it, judging it, and comparing two.

use image::RgbImage;
use serde::{Deserialize, Serialize};

use crate::description::Shape;
use crate::gpu::Number;
use crate::runtime::encode;

/// Half a step of eight bits.
pub const BYTE_ROUNDING: f64 = 0.501 / 255.0;
/// 256 steps of a float's last bit. Two compilations of one formula are seldom further apart.
const FLOAT_ROUNDING: f64 = 1.0 / 32768.0;

/// What a target holds before it is drawn to, so that a discarded pixel differs from a black one.
pub fn unwritten(number: Number) -> f64 {
    const BITS: u32 = 0x0dea_d001;
    if number == Number::Float { f32::from_bits(BITS).into() } else { BITS.into() }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub number: Number,
    pub shape: Shape,
    pub is_texture: bool,
    #[serde(with = "crate::measure::base64_bytes")]
    pub bytes: Option<Vec<u8>>,
}

/// Where values are further apart than allowed.
pub struct Mismatch {
    pub count: usize,
    pub largest: f64,
    /// Its place, and the two values.
    pub first: (usize, f64, f64),
}

impl Output {
    pub fn raw(&self) -> &[u8] {
        self.bytes.as_deref().unwrap_or_default()
    }

    pub fn count(&self) -> usize {
        self.raw().len() / self.number.bytes()
    }

    pub fn value(&self, index: usize) -> f64 {
        let bytes = &self.raw()[index * self.number.bytes()..];
        let word = || [bytes[0], bytes[1], bytes[2], bytes[3]];
        match self.number {
            Number::Byte => f64::from(bytes[0]) / 255.0,
            Number::Float => f32::from_ne_bytes(word()).into(),
            Number::Int => i32::from_ne_bytes(word()).into(),
            Number::Uint => u32::from_ne_bytes(word()).into(),
            Number::Double => bytemuck::pod_read_unaligned(&bytes[..8]),
        }
    }

    /// How the values from `start` on differ from those expected, beyond what storing them would round.
    pub fn against(&self, start: usize, expected: impl Iterator<Item = f64>, tolerance: f64) -> Option<Mismatch> {
        let stored = expected.map(|value| match self.number {
            Number::Float => f64::from(value as f32),
            Number::Int | Number::Uint => value.floor(),
            Number::Byte | Number::Double => value,
        });
        self.mismatch(start, stored, tolerance + if self.number == Number::Byte { BYTE_ROUNDING } else { 0.0 })
    }

    /// In words, or `None` if they agree.
    pub fn difference_from(&self, other: &Self, tolerance: f64) -> Option<String> {
        if self.count() != other.count() {
            return Some(format!("it ends after {} values, not {}", self.count(), other.count()));
        }
        let theirs = (0..other.count()).map(|index| other.value(index));
        let only_one_rounds = (self.number == Number::Byte) != (other.number == Number::Byte);
        // A tolerance of 1/255 should take in one step, however that is rounded.
        let tolerance = tolerance * (1.0 + 1e-4) + if only_one_rounds { BYTE_ROUNDING } else { 0.0 };
        let mismatch = (self != other).then(|| self.mismatch(0, theirs, tolerance))??;
        Some(self.describe(&mismatch))
    }

    /// Whether the compiler's freedom to round could be all that parts the two.
    pub fn is_rounding_of(&self, other: &Self) -> bool {
        let is_real = |value: &f64| value.is_finite() && *value != unwritten(self.number);
        let values = || (0..self.count()).map(|index| self.value(index));
        // What cancels to nearly zero keeps the error of its terms. Outliers hardly move a geometric mean.
        let logarithms = values().filter(|value| is_real(value) && *value != 0.0).map(|value| value.abs().ln());
        let (sum, count) = logarithms.fold((0.0, 0.0), |(sum, count), own| (sum + own, count + 1.0));
        let typical = if count > 0.0 { f64::exp(sum / count) } else { 0.0 };
        let is_step = |value: f64| (value * 255.0 - (value * 255.0).round()).abs() < 1e-4;
        let precision = if self.number == Number::Double { FLOAT_ROUNDING.powi(3) } else { FLOAT_ROUNDING };
        // Such an error tips about one value in a hundred to the next step of eight bits.
        let mut tipped = 0..self.count() / 100;
        let mut is_near = |own: f64, theirs: f64| {
            let distance = (own - theirs).abs();
            is_real(&own)
                && is_real(&theirs)
                && (own.fract() != 0.0 || theirs.fract() != 0.0)
                && (distance <= precision * typical.max(own.abs())
                    || self.is_texture
                        && distance < 2.0 * BYTE_ROUNDING
                        && is_step(own)
                        && is_step(theirs)
                        && tipped.next().is_some())
        };
        (self.number, self.count()) == (other.number, other.count())
            && values().enumerate().all(|(index, own)| {
                let theirs = other.value(index);
                own == theirs || own.is_nan() && theirs.is_nan() || is_near(own, theirs)
            })
    }

    fn mismatch(&self, start: usize, expected: impl Iterator<Item = f64>, tolerance: f64) -> Option<Mismatch> {
        let mut found: Option<Mismatch> = None;
        for (index, expected) in (start..).zip(expected) {
            let value = self.value(index);
            let distance = (value - expected).abs();
            if !(value == expected || distance <= tolerance || value.is_nan() && expected.is_nan()) {
                let found = found.get_or_insert(Mismatch { count: 0, largest: 0.0, first: (index, value, expected) });
                found.count += 1;
                found.largest = found.largest.max(if distance.is_nan() { f64::INFINITY } else { distance });
            }
        }
        found
    }

    pub fn describe(&self, &Mismatch { count, largest, first: (index, value, expected) }: &Mismatch) -> String {
        let ([channels, width, _], texel) = (self.shape, index / self.shape[0]);
        let place = match self.is_texture {
            true => format!(
                "{}texel {},{}",
                if channels == 1 { "" } else { ["red of ", "green of ", "blue of ", "alpha of "][index % channels] },
                texel % width,
                texel / width
            ),
            false => format!("value {index}"),
        };
        let short = |value: f64| match value {
            _ if value == unwritten(self.number) => "left unwritten".into(),
            _ if value.fract() == 0.0 && value.abs() < 1e15 => value.to_string(),
            _ if self.number == Number::Double => format!("{value:?}"),
            _ => format!("{:?}", value as f32),
        };
        let is_unwritten = [value, expected].contains(&unwritten(self.number));
        let by = if is_unwritten { String::new() } else { format!(", by up to {}", short(largest)) };
        let [value, expected] = [value, expected].map(short);
        format!("{count} of {} values differ{by}; {place} is {value}, not {expected}", self.count())
    }

    /// The same shape, with each value replaced.
    pub fn mapped(&self, change: impl Fn(usize, f64) -> f64) -> Self {
        let mut bytes = Vec::with_capacity(self.raw().len());
        (0..self.count()).for_each(|index| encode(self.number, change(index, self.value(index)), &mut bytes));
        Self { bytes: Some(bytes), ..*self }
    }

    /// Without the end that is still as it was `before`.
    pub fn up_to_last_change(&self, before: &Self) -> Self {
        let changed =
            self.raw().iter().zip(before.raw()).rposition(|(now, then)| now != then).map_or(0, |last| last + 1);
        Self { bytes: Some(self.raw()[..changed.next_multiple_of(self.number.bytes())].to_vec()), ..*self }
    }

    pub fn not_finite(&self) -> usize {
        let is_real = matches!(self.number, Number::Float | Number::Double);
        if is_real { (0..self.count()).filter(|&index| !self.value(index).is_finite()).count() } else { 0 }
    }

    /// Whether every texel is alike. Of a buffer only what changed from `before` counts, in fours.
    pub fn is_constant(&self, before: &[u8]) -> bool {
        let size = self.number.bytes();
        if self.is_texture {
            let (raw, texel) = (self.raw(), self.shape[0] * size);
            return raw.len() > texel && raw[texel..] == raw[..raw.len() - texel];
        }
        let changed =
            self.raw().chunks(size).zip(before.chunks(size)).enumerate().filter(|(_, (now, then))| now != then);
        let (mut first, mut count) = ([None; 4], 0);
        let mut alike =
            changed.inspect(|_| count += 1).map(|(index, (now, _))| *first[index % 4].get_or_insert(now) == now);
        alike.all(|alike| alike) && count > 16
    }

    /// A buffer is folded into a square, and what is not a colour is scaled to its own range.
    pub fn picture(&self, longest_side: usize) -> RgbImage {
        let [channels, width, height] = match self.is_texture {
            true => self.shape,
            false => [1, self.count().isqrt(), self.count() / self.count().isqrt()],
        };
        let step = width.max(height).div_ceil(longest_side);
        let (columns, rows) = (width.div_ceil(step), height.div_ceil(step));
        let value = |place: usize| {
            let (pixel, channel) = (place / 3, if channels == 1 { 0 } else { place % 3 });
            let texel = (rows - 1 - pixel / columns) * step * width + pixel % columns * step;
            if channel < channels { self.value(texel * channels + channel) } else { 0.0 }
        };
        let values: Vec<f64> = (0..columns * rows * 3).map(value).collect();
        let is_colour = self.is_texture && matches!(self.number, Number::Byte | Number::Float);
        let finite = values.iter().copied().filter(|value| value.is_finite() && !is_colour);
        let (least, most) = finite.fold((0.0, 1.0), |(least, most), value| (value.min(least), value.max(most)));
        let pixels: Vec<u8> =
            values.iter().map(|value| ((value - least) / (most - least) * 255.0).round() as u8).collect();
        RgbImage::from_raw(columns as u32, rows as u32, pixels).expect("there are three bytes for each pixel")
    }
}
