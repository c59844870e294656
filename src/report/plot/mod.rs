//! Charts as plain data, which `picture` lays out.

mod bars;
mod lines;
mod resolve;

pub use resolve::{plot_of_finding, plots};

/// sRGB, after Okabe and Ito's colour-blind-safe set, without the black and yellow that vanish on one background.
const PALETTE: [[u8; 3]; 7] =
    [[17, 125, 196], [230, 159, 0], [0, 158, 115], [204, 121, 167], [213, 94, 0], [86, 180, 233], [140, 140, 140]];

/// Every number in it is finite, and positive on a logarithmic axis. It has at least one point or bar.
#[derive(Clone, Debug, PartialEq)]
pub struct Plot {
    pub title: String,
    /// Says how many cases were left out, if any were.
    pub note: Option<String>,
    /// Unused by bars, which have their own labels.
    pub x: Dimension,
    /// What was measured, whichever way the bars point.
    pub y: Dimension,
    pub marks: Marks,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dimension {
    /// With its unit: `time (ms)`.
    pub label: String,
    pub unit: String,
    /// Values are never logarithms themselves: this only asks for such an axis.
    pub log: bool,
    /// If there are any, a point's coordinate is a place in this list.
    pub categories: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Marks {
    Lines(Vec<Series>),
    Bars(Vec<Bar>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    /// Names only what varies, so it is empty for a lone series.
    pub label: String,
    pub colour: [u8; 3],
    pub dash: Dash,
    pub marker: Marker,
    /// From left to right.
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dash {
    Solid,
    Dashed,
    Dotted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    Circle,
    Square,
    Up,
    Diamond,
    Down,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    pub interval: Option<[f64; 2]>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bar {
    pub label: String,
    pub colour: [u8; 3],
    pub value: f64,
    pub interval: Option<[f64; 2]>,
    /// The passes in their order, scaled to add up to `value`. Empty for a bar that is not divided.
    pub segments: Vec<Segment>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    pub pass: String,
    pub value: f64,
    /// How pale it is, from 0 to 1. A pass has one tint throughout a plot.
    pub tint: f64,
}

impl Segment {
    /// Its shade of the bar's colour.
    pub fn colour(&self, bar: [u8; 3]) -> [u8; 3] {
        bar.map(|level| level + (f64::from(255 - level) * self.tint) as u8)
    }
}
