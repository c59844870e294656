//! A grid of cells on the CPU, in double precision, and the twins of the shaders' rules.

use glam::{UVec2, Vec2};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Rule {
    Diffusion,
    Life,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub size: UVec2,
    pub channels: usize,
    /// Bottom row first, with each cell's channels together.
    pub values: Vec<f64>,
}

impl Field {
    /// Every cell differs from its neighbours, so a wrong pass shows and framebuffer compression cannot help.
    pub fn noise(rule: Rule, size: UVec2, channels: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let value = |_| if rule == Rule::Life { f64::from(random.u8(..) < 96) } else { random.f64() };
        Self { size, channels, values: (0..size.as_usizevec2().element_product() * channels).map(value).collect() }
    }

    /// A disc in each channel, overlapping.
    pub fn discs(size: UVec2, channels: usize) -> Self {
        let mut field = Self { size, channels, values: vec![0.0; size.as_usizevec2().element_product() * channels] };
        for (channel, centre) in [[0.38, 0.6], [0.62, 0.6], [0.5, 0.39], [0.5, 0.5]].into_iter().enumerate() {
            field.paint(centre.into(), 0.2, |painted| (painted == channel).then_some(1.0));
        }
        field
    }

    /// Sets some channels within a disc, whose centre and radius are shares of the field's size.
    pub fn paint(&mut self, centre: Vec2, radius: f32, value_of: impl Fn(usize) -> Option<f64>) {
        for (index, cell) in (0..).zip(self.values.chunks_exact_mut(self.channels)) {
            let place = (UVec2::new(index % self.size.x, index / self.size.x).as_vec2() + 0.5) / self.size.as_vec2();
            if place.distance(centre) <= radius {
                cell.iter_mut().enumerate().for_each(|(channel, value)| *value = value_of(channel).unwrap_or(*value));
            }
        }
    }

    /// One pass. Past an edge, the edge's own cells are read again.
    pub fn after(&self, rule: Rule) -> Self {
        let (width, height) = (self.size.x as usize * self.channels, self.size.y as usize);
        let row = |y: usize| &self.values[y.min(height - 1) * width..][..width];
        let mut values = Vec::with_capacity(self.values.len());
        for y in 0..height {
            let (below, level, above) = (row(y.saturating_sub(1)), row(y), row(y + 1));
            for at in 0..width {
                let west = if at >= self.channels { at - self.channels } else { at };
                let east = if at + self.channels < width { at + self.channels } else { at };
                let beside = level[west] + level[east] + below[at] + above[at];
                values.push(match rule {
                    Rule::Diffusion => (level[at] + beside) / 5.0,
                    Rule::Life => {
                        let around = beside + below[west] + below[east] + above[west] + above[east];
                        f64::from(around == 3.0 || around == 2.0 && level[at] == 1.0)
                    }
                });
            }
        }
        Self { values, ..*self }
    }

    pub fn furthest_from(&self, other: &Self) -> f64 {
        self.values.iter().zip(&other.values).map(|(one, other)| (one - other).abs()).fold(0.0, f64::max)
    }

    /// The first cell that is further than `tolerance` from the CPU's.
    pub fn difference(&self, expected: &Self, tolerance: f64) -> Option<String> {
        let is_close = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance;
        let index = self.values.iter().zip(&expected.values).position(|pair| !is_close(pair))?;
        let (cell, width) = (index / self.channels, self.size.x as usize);
        let (x, y, found, expected) = (cell % width, cell / width, self.values[index], expected.values[index]);
        Some(format!("cell {x}, {y} holds {found:.7}, where the CPU has {expected:.7}"))
    }
}
