//! Shapes on a sheet of a given width that grows downwards, so that text and legends get the room they need.

use std::sync::Once;

use plotters::style::text_anchor::HPos;
use plotters::style::{FontStyle, IntoFont, register_font};

pub const LEFT: f64 = 14.0;
pub const TEXT_SIZE: f64 = 16.0;
pub const TITLE_SIZE: f64 = 20.0;
pub const LINE_HEIGHT: f64 = 17.0;
pub const FONT: &str = "sans-serif";

pub const INK: [u8; 3] = [16, 20, 26];
pub const FAINT: [u8; 3] = [72, 80, 91];
pub const GRID: [u8; 3] = [221, 225, 231];

pub type Spot = [f64; 2];

pub enum Shape {
    /// With its width.
    Line(Vec<Spot>, f64),
    Polygon(Vec<Spot>),
    Rectangle(Spot, Spot),
    Disc(Spot, f64),
    /// Centred vertically on `at`.
    Text {
        text: String,
        at: Spot,
        size: f64,
        align: HPos,
    },
}

pub struct Sheet {
    pub shapes: Vec<(Shape, [u8; 3])>,
    /// What to say of an area, by two of its corners, where there is a pointer to ask with.
    pub hints: Vec<([Spot; 2], String)>,
    pub width: f64,
    /// Where the next thing starts.
    pub y: f64,
}

impl Sheet {
    pub fn new(width: f64) -> Self {
        Self { shapes: Vec::new(), hints: Vec::new(), width, y: 10.0 }
    }

    pub fn right(&self) -> f64 {
        self.width - LEFT
    }

    pub fn height(&self) -> f64 {
        (self.y + 8.0).ceil()
    }

    pub fn add(&mut self, shape: Shape, colour: [u8; 3]) {
        self.shapes.push((shape, colour));
    }

    pub fn rule(&mut self, from: Spot, to: Spot, colour: [u8; 3]) {
        self.add(Shape::Line(vec![from, to], 1.0), colour);
    }

    pub fn text(&mut self, text: &str, at: Spot, align: HPos, colour: [u8; 3]) {
        self.add(Shape::Text { text: text.into(), at, size: TEXT_SIZE, align }, colour);
    }

    pub fn paragraph(&mut self, text: &str, size: f64, colour: [u8; 3]) {
        for text in fitted(text, size, self.right() - LEFT, 3) {
            self.add(Shape::Text { text, at: [LEFT, self.y + size * 0.6], size, align: HPos::Left }, colour);
            self.y += size * 1.2;
        }
    }

    /// Labels in as many columns as fit. `key` draws the sample before each, given its place and its left middle.
    pub fn legend(&mut self, labels: &[&str], key_width: f64, key: impl Fn(&mut Self, usize, Spot)) {
        const MOST_ENTRIES: usize = 40;
        let widest = labels.iter().map(|label| text_width(label, TEXT_SIZE)).fold(0.0, f64::max);
        let column_width = key_width + widest + 18.0;
        let columns = (((self.right() - LEFT) / column_width) as usize).max(1);
        let shown = &labels[..labels.len().min(MOST_ENTRIES)];
        for (row, labels) in shown.chunks(columns).enumerate() {
            let mut most_lines = 1;
            for (column, label) in labels.iter().enumerate() {
                let [x, y] = [LEFT + column as f64 * column_width, self.y + LINE_HEIGHT / 2.0];
                key(self, row * columns + column, [x, y]);
                for (place, line) in fitted(label, TEXT_SIZE, self.right() - LEFT - key_width, 3).iter().enumerate() {
                    self.text(line, [x + key_width, y + place as f64 * LINE_HEIGHT], HPos::Left, INK);
                    most_lines = most_lines.max(place + 1);
                }
            }
            self.y += most_lines as f64 * LINE_HEIGHT + 3.0;
        }
        if shown.len() < labels.len() {
            self.paragraph(&format!("and {} more", labels.len() - shown.len()), TEXT_SIZE, FAINT);
        }
    }
}

/// Errs on the wide side, since a browser sets the text in a font of its own.
pub fn text_width(text: &str, size: f64) -> f64 {
    static REGISTERED: Once = Once::new();
    // A failure would show as an error when the text is painted.
    REGISTERED.call_once(|| drop(register_font(FONT, FontStyle::Normal, epaint_default_fonts::UBUNTU_LIGHT)));
    let (width, _) = (FONT, size).into_font().box_size(text).unwrap_or_default();
    let ideographs = text.chars().filter(|letter| *letter >= '\u{2e80}').count();
    f64::from(width) * 1.08 + ideographs as f64 * size * 0.4
}

/// Text broken into lines of at most `width`. What does not fit in `most_lines` gives way to an ellipsis.
pub fn fitted(text: &str, size: f64, width: f64, most_lines: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() && lines.len() < most_lines {
        let is_last = lines.len() + 1 == most_lines;
        let ends = rest.char_indices().map(|(start, letter)| start + letter.len_utf8());
        let fitting =
            ends.enumerate().take_while(|&(place, end)| place == 0 || text_width(&rest[..end], size) <= width);
        let end = fitting.last().map_or(rest.len(), |(_, end)| end);
        let end = if end == rest.len() || is_last { end } else { rest[..end].rfind(' ').unwrap_or(end) };
        let mut line = rest[..end].to_owned();
        rest = rest[end..].trim_start();
        if is_last && !rest.is_empty() {
            line.pop();
            line.pop();
            line.push('…');
        }
        lines.push(line);
    }
    lines
}
