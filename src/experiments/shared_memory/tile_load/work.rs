//! The image that `tile-load` filters, its right result, and how to count the workgroups that run at once.

use anyhow::Result;
use glam::UVec2;
use serde::{Deserialize, Deserializer};
use strum::{Display, VariantArray};

use super::super::outputs::{difference, scrambled};
use crate::kernel::Api;
use crate::measure::{Check, parse_size};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Display, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Loader {
    /// All threads load the tile in a flat stride.
    Flat,
    /// Each thread loads its own texel, and those at the edges the border.
    Edges,
    /// One thread loads the tile while the rest wait.
    Single,
    /// No tile: every tap reads the buffer.
    Direct,
    /// No tile: every tap samples a texture.
    Texture,
    /// OpenCL's `async_work_group_copy`, a row at a time.
    Async,
}

impl Loader {
    /// Those that an API's kernel has.
    pub fn of(api: Api) -> impl Iterator<Item = Self> {
        let lacking = if api == Api::Glsl { Self::Async } else { Self::Texture };
        Self::VARIANTS.iter().copied().filter(move |loader| *loader != lacking)
    }

    pub fn has_tile(self) -> bool {
        !matches!(self, Self::Direct | Self::Texture)
    }
}

/// A box filter that sums, so that its results are whole numbers and exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Filter {
    pub api: Api,
    pub loader: Loader,
    pub radius: u32,
    #[serde(deserialize_with = "size")]
    pub workgroup: UVec2,
    pub unused_kib: u32,
    #[serde(deserialize_with = "size")]
    pub size: UVec2,
}

fn size<'de, D: Deserializer<'de>>(text: D) -> Result<UVec2, D::Error> {
    parse_size(&String::deserialize(text)?).map_err(serde::de::Error::custom)
}

impl Filter {
    pub fn shared_bytes(&self) -> u64 {
        let tile = (self.workgroup + 2 * self.radius).as_u64vec2().element_product() * 4;
        u64::from(self.unused_kib) * 1024 + if self.loader.has_tile() { tile } else { 0 }
    }

    pub fn image(&self) -> Vec<f32> {
        (0..self.size.element_product()).map(|index| (scrambled(index) >> 24) as f32).collect()
    }

    /// By running sums, down the columns and then along the rows, which is nothing like what the kernels do.
    fn filtered(&self) -> Vec<f32> {
        let (image, [width, height], radius) = (self.image(), self.size.as_ivec2().into(), self.radius as i32);
        let row = |y: i32| &image[(y.clamp(0, height - 1) * width) as usize..][..width as usize];
        let mut columns: Vec<f32> =
            (0..width as usize).map(|x| (-radius - 1..radius).map(|y| row(y)[x]).sum()).collect();
        let mut sums = Vec::with_capacity(image.len());
        for y in 0..height {
            for ((column, entering), leaving) in columns.iter_mut().zip(row(y + radius)).zip(row(y - radius - 1)) {
                *column += entering - leaving;
            }
            let column = |x: i32| columns[x.clamp(0, width - 1) as usize];
            let mut sum: f32 = (-radius - 1..radius).map(column).sum();
            sums.extend((0..width).map(|x| {
                sum += column(x + radius) - column(x - radius - 1);
                sum
            }));
        }
        sums
    }

    /// How a kernel's output differs from the CPU's.
    pub fn fault(&self, sums: &[f32]) -> Option<String> {
        difference("pixels", sums, &self.filtered())
    }
}

/// The counters that workgroups sign in and out of.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Census {
    pub running: u32,
    pub most_running: u32,
    pub finished: u32,
}

/// Has `take_census` run ever more workgroups, until most of them have to queue. If they never do, there is no count.
pub fn count_residents(check: Check, take_census: impl Fn(u32) -> Result<Census>) -> Result<Check> {
    for launched in [128, 1024, 8192, 65535] {
        let Census { running, most_running, finished } = take_census(launched)?;
        if (running, finished) != (0, launched) {
            let fault = format!("of {launched} workgroups, {finished} finished the census and {running} stayed in it");
            return Ok(Check { fault: check.fault.or(Some(fault)), ..check });
        }
        if most_running <= launched / 4 {
            return Ok(check.metric("resident_workgroups", most_running));
        }
    }
    Ok(check)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_running_sums_equal_the_filter_by_its_definition() {
        let size = UVec2::new(7, 4);
        let filter =
            Filter { api: Api::Glsl, loader: Loader::Flat, radius: 5, workgroup: UVec2::ONE, unused_kib: 0, size };
        let image = filter.image();
        let texel = |x: i32, y: i32| image[(y.clamp(0, 3) * 7 + x.clamp(0, 6)) as usize];
        let square = |at: i32| (0..121).map(|tap| texel(at % 7 + tap % 11 - 5, at / 7 + tap / 11 - 5)).sum();
        assert_eq!(filter.filtered(), (0..28).map(square).collect::<Vec<f32>>());
    }

    #[test]
    fn the_census_grows_until_the_device_is_full_and_refuses_lost_workgroups() {
        let residents = |room: u32| {
            let census = |finished: u32| Ok(Census { running: 0, most_running: finished.min(room), finished });
            count_residents(Check::default(), census).unwrap().metrics.get("resident_workgroups").cloned()
        };
        assert_eq!([2, 4224, u32::MAX].map(residents), [Some(2.into()), Some(4224.into()), None]);
        assert!(count_residents(Check::default(), |_| Ok(Census::default())).unwrap().fault.is_some());
    }
}
