//! The layout of a bar chart. The bars lie on their sides, so that long labels read well.

use plotters::style::text_anchor::HPos;

use super::lines::x_axis;
use super::scale::Scale;
use super::sheet::{FAINT, INK, LEFT, LINE_HEIGHT, Shape, Sheet, TEXT_SIZE, fitted, text_width};
use crate::report::words::quantity;
use crate::report::{Bar, Plot, Segment};

const MOST_BARS: usize = 150;
const LABEL_SHARE: f64 = 0.4;
const HALF_THICKNESS: f64 = 9.0;
/// The legend shows the passes' tints of this, unless all bars have one colour.
const NEUTRAL: [u8; 3] = [96, 104, 116];
/// Not the theme's ink, since a bar keeps its colour in the dark.
const ON_PALE: [u8; 3] = [0, 0, 0];
const ON_DEEP: [u8; 3] = [255, 255, 255];

pub fn draw(sheet: &mut Sheet, plot: &Plot, all: &[Bar]) {
    let bars = &all[..all.len().min(MOST_BARS)];
    let ends = bars.iter().flat_map(|bar| bar.interval.into_iter().flatten().chain([bar.value]));
    let scale = Scale::rounded(ends, plot.y.log);
    let labels: Vec<Vec<String>> =
        bars.iter().map(|bar| fitted(&bar.label, TEXT_SIZE, LABEL_SHARE * sheet.width, 5)).collect();
    let values: Vec<String> =
        bars.iter().map(|bar| fitted(&quantity(bar.value, &plot.y.unit), TEXT_SIZE, 120.0, 1).concat()).collect();
    let across = [LEFT + widest(labels.iter().flatten()) + 8.0, sheet.right() - widest(&values).max(16.0) - 6.0];
    let row_height = |lines: &[String]| lines.len().max(1) as f64 * LINE_HEIGHT + 9.0;

    let mut top = sheet.y + 10.0;
    let up = [top + labels.iter().map(|lines| row_height(lines)).sum::<f64>(), top];
    x_axis(sheet, &plot.y, &scale, across, up);
    let place = |value: f64| scale.place(value, across);
    for ((bar, lines), value) in bars.iter().zip(&labels).zip(&values) {
        let middle = top + row_height(lines) / 2.0;
        for (row, line) in lines.iter().enumerate() {
            let y = middle + (row as f64 - (lines.len() - 1) as f64 / 2.0) * LINE_HEIGHT;
            sheet.text(line, [across[0] - 8.0, y], HPos::Right, INK);
        }
        draw_bar(sheet, bar, middle, place);
        let end = place(bar.interval.map_or(bar.value, |[_, high]| high).max(bar.value).max(0.0));
        sheet.text(value, [end + 6.0, middle], HPos::Left, INK);
        let passes =
            bar.segments.iter().map(|segment| format!("\n{}: {}", segment.pass, quantity(segment.value, &plot.y.unit)));
        let hint = format!("{}: {value}{}", bar.label, String::from_iter(passes));
        sheet.hints.push(([[LEFT, top], [sheet.right(), top + row_height(lines)]], hint));
        top += row_height(lines);
    }
    sheet.rule([place(0.0), up[0]], [place(0.0), up[1]], FAINT);
    legend(sheet, bars);
    if bars.len() < all.len() {
        sheet.paragraph(&format!("The first {} of {} bars.", bars.len(), all.len()), TEXT_SIZE, FAINT);
    }
}

fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> f64 {
    texts.into_iter().map(|text| text_width(text, TEXT_SIZE)).fold(0.0, f64::max)
}

fn draw_bar(sheet: &mut Sheet, bar: &Bar, middle: f64, place: impl Fn(f64) -> f64) {
    let block = |from: f64, to: f64| {
        Shape::Rectangle([from.min(to), middle - HALF_THICKNESS], [from.max(to), middle + HALF_THICKNESS])
    };
    if bar.segments.is_empty() {
        sheet.add(block(place(0.0), place(bar.value)), bar.colour);
    }
    let mut done = 0.0;
    let whiskers = bar.interval.map(|ends| ends.map(&place));
    for segment in &bar.segments {
        let (from, to, colour) = (place(done), place(done + segment.value), segment.colour(bar.colour));
        sheet.add(block(from, to), colour);
        // The name stays clear of the interval.
        let to = whiskers.map_or(to, |[low, _]| to.min(low));
        if text_width(&segment.pass, TEXT_SIZE) + 12.0 < to - from {
            let brightness: f64 =
                colour.iter().zip([0.3, 0.59, 0.11]).map(|(&level, share)| f64::from(level) * share).sum();
            let ink = if brightness > 130.0 { ON_PALE } else { ON_DEEP };
            sheet.text(&segment.pass, [from.midpoint(to), middle], HPos::Center, ink);
        }
        done += segment.value;
    }
    if let Some([low, high]) = whiskers {
        sheet.rule([low, middle], [high, middle], INK);
        for x in [low, high] {
            sheet.rule([x, middle - 4.0], [x, middle + 4.0], INK);
        }
    }
}

fn legend(sheet: &mut Sheet, bars: &[Bar]) {
    let mut passes: Vec<&Segment> = bars.iter().flat_map(|bar| &bar.segments).collect();
    passes.sort_by(|a, b| b.tint.total_cmp(&a.tint));
    passes.dedup_by_key(|segment| &segment.pass);
    let colour = bars.iter().map(|bar| bar.colour).reduce(|a, b| if a == b { a } else { NEUTRAL }).unwrap_or(NEUTRAL);
    let labels: Vec<&str> = passes.iter().map(|segment| segment.pass.as_str()).collect();
    sheet.legend(&labels, 20.0, |sheet, place, [x, y]| {
        sheet.add(Shape::Rectangle([x, y - 6.0], [x + 14.0, y + 6.0]), passes[place].colour(colour));
    });
}
