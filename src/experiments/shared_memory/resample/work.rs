//! The arrays and coordinates of `resample`, and their interpolation in double precision.

use glam::UVec2;
use serde::Deserialize;
use strum::{Display, VariantArray};

use super::super::outputs::scrambled;
use crate::gpu::Defines;
use crate::kernel::Api;

/// The consecutive samples of a row that one workgroup takes, and so the life of its cache.
pub const RUN: u32 = 4096;
/// How far jitter moves a coordinate either way, in floats.
const JITTER: f64 = 32.0;
/// The source is padded to whole pages of the largest size, since the cache loads nothing less.
const LARGEST_PAGE_FLOATS: u32 = 64;
/// Values lie from 0 to 1, so a few roundings in single precision stay below this.
const SINGLE_PRECISION: f64 = 1.0 / (1 << 22) as f64;
/// Allows a filter with 6 fraction bits. A wrong texel is off by a third on average.
const FILTER_PRECISION: f64 = 1.0 / 64.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Method {
    Cache,
    Texture,
    Fetch,
    Direct,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Coordinates {
    Smooth,
    Jittered,
    /// Anywhere in the stretch that smooth ones would cover in a run.
    Random,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Resampling {
    pub api: Api,
    pub method: Method,
    pub magnification: f64,
    pub coordinates: Coordinates,
    pub slots: u32,
    pub page_bytes: u32,
    pub workgroup: u32,
    pub length: u32,
    pub rows: u32,
}

impl Resampling {
    pub const DEFAULT: Self = Self {
        api: Api::Glsl,
        method: Method::Cache,
        magnification: 1.0,
        coordinates: Coordinates::Smooth,
        slots: 192,
        page_bytes: 64,
        workgroup: 256,
        length: 16384,
        rows: 512,
    };

    /// The same work by a method that has no cache.
    pub fn by(&self, method: Method) -> Self {
        Self { method, slots: Self::DEFAULT.slots, page_bytes: Self::DEFAULT.page_bytes, ..*self }
    }

    pub fn defines(&self) -> Defines {
        Defines::default()
            .one_of(Method::VARIANTS, &self.method)
            .with("SLOTS", self.slots)
            .with("PAGE_FLOATS", self.page_floats())
    }

    pub fn page_floats(&self) -> u32 {
        self.page_bytes / 4
    }

    /// Each slot has a page, a request word and two tags.
    pub fn shared_bytes(&self) -> u64 {
        if self.method == Method::Cache { u64::from(self.slots * (self.page_bytes + 12)) } else { 0 }
    }

    /// Every magnification takes as many samples as there are floats: coordinates turn back at a row's ends.
    pub fn batch(&self) -> Batch {
        let (step, last) = (self.magnification.recip(), f64::from(self.length - 1));
        let uniform = |index: u32| f64::from(scrambled(!index)) / (1u64 << 32) as f64;
        let mut coordinates = Vec::with_capacity((self.length * self.rows) as usize);
        for row in 0..self.rows {
            let start = JITTER + uniform(!row) * last;
            coordinates.extend((0..self.length).map(|sample| {
                let (smooth, chance) = (f64::from(sample), || uniform(row * self.length + sample));
                let travelled = start
                    + match self.coordinates {
                        Coordinates::Smooth => smooth * step,
                        Coordinates::Jittered => smooth * step + (chance() * 2.0 - 1.0) * JITTER,
                        Coordinates::Random => (f64::from(sample / RUN) + chance()) * f64::from(RUN) * step,
                    };
                let lap = travelled - f64::from((travelled / (2.0 * last)) as u32) * 2.0 * last;
                (last - (last - lap).abs()).max(0.0) as f32
            }));
        }
        Batch::new(UVec2::new(self.length, self.rows), coordinates, RUN)
    }
}

/// All that a kernel reads.
pub struct Batch {
    /// The floats in a row, and the rows.
    pub size: UVec2,
    pub source: Vec<f32>,
    /// As many for each row, from 0 to its last index.
    pub coordinates: Vec<f32>,
    pub run: u32,
}

impl Batch {
    /// With a source of noise, in which no wrong neighbour can pass for the right one.
    pub fn new(size: UVec2, coordinates: Vec<f32>, run: u32) -> Self {
        let floats = size.element_product().next_multiple_of(LARGEST_PAGE_FLOATS);
        let source = (0..floats).map(|index| (scrambled(index) >> 8) as f32 / (1 << 24) as f32).collect();
        Self { size, source, coordinates, run }
    }

    pub fn samples_a_row(&self) -> u32 {
        self.coordinates.len() as u32 / self.size.y
    }

    /// The largest error of a kernel's results, and what is wrong with them if that is more than the method allows.
    pub fn errors(&self, method: Method, results: &[f32]) -> (f64, Option<String>) {
        if results.len() != self.coordinates.len() {
            return (f64::NAN, Some(format!("there are {} samples, not {}", results.len(), self.coordinates.len())));
        }
        let allowed = if method == Method::Texture { FILTER_PRECISION } else { SINGLE_PRECISION };
        let (samples, mut largest, mut wrong, mut first) = (self.samples_a_row() as usize, 0f64, 0, None);
        let rows = self.source.chunks(self.size.x as usize).zip(self.coordinates.chunks(samples));
        for (row, ((values, coordinates), results)) in rows.zip(results.chunks(samples)).enumerate() {
            for (&coordinate, &result) in coordinates.iter().zip(results) {
                let index = coordinate as usize;
                let (left, right) = (f64::from(values[index]), f64::from(values[(index + 1).min(values.len() - 1)]));
                let exact = left + (right - left) * (f64::from(coordinate) - index as f64);
                let error = (f64::from(result) - exact).abs();
                largest = largest.max(error);
                if error > allowed || error.is_nan() {
                    wrong += 1;
                    first.get_or_insert_with(|| format!("row {row} at {coordinate} is {result}, not {exact}"));
                }
            }
        }
        (largest, first.map(|first| format!("{wrong} samples differ from the CPU's; {first}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coordinates_stay_in_the_row_and_advance_by_the_magnification() {
        for (&coordinates, length) in Coordinates::VARIANTS.iter().flat_map(|kind| [(kind, 2), (kind, 5000)]) {
            let batch = Resampling { coordinates, magnification: 0.25, length, rows: 3, ..Resampling::DEFAULT }.batch();
            assert!(batch.coordinates.iter().all(|x| (0.0..=(length - 1) as f32).contains(x)), "{coordinates}");
        }
        for magnification in [0.25, 4.0] {
            let batch = Resampling { magnification, rows: 1, ..Resampling::DEFAULT }.batch();
            let steps: Vec<f64> = batch.coordinates.windows(2).map(|pair| (pair[1] - pair[0]).abs().into()).collect();
            assert!((crate::measure::median(&steps) * magnification - 1.0).abs() < 0.01);
        }
    }

    #[test]
    fn a_small_error_passes_only_for_the_hardware_filter() {
        let batch = Batch { size: UVec2::new(2, 1), source: vec![0.25, 0.75], coordinates: vec![0.5, 1.0], run: RUN };
        assert_eq!(batch.errors(Method::Direct, &[0.5, 0.75]), (0.0, None));
        assert!(batch.errors(Method::Cache, &[0.501, 0.75]).1.unwrap().starts_with("1 samples differ"));
        assert_eq!(batch.errors(Method::Texture, &[0.501, 0.75]).1, None);
        for results in [&[0.25, 0.75][..], &[0.5, f32::NAN], &[0.5]] {
            assert!(batch.errors(Method::Texture, results).1.is_some());
        }
    }
}
