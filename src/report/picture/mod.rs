//! A plot laid out as shapes. Plotters paints those as SVG or PNG, and the window paints them itself.

mod bars;
mod lines;
mod scale;
mod sheet;

use std::io::Cursor;

use anyhow::{Context, Result, anyhow};
use image::{ImageFormat, RgbImage, imageops};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{Pos, VPos};

use super::{Marks, Plot};
pub use scale::Scale;
pub use sheet::{FAINT, GRID, INK, Shape, Sheet};
use sheet::{FONT, TEXT_SIZE, TITLE_SIZE};

const PAGE_WIDTH: f64 = 640.0;
/// Plotters has only whole coordinates and does not smooth wide lines, so it paints this many times larger.
const FINENESS: f64 = 4.0;
/// A PNG has this many pixels for each unit of the layout, to stay sharp on dense screens.
const PNG_DENSITY: f64 = 2.0;

/// Text and rules have classes in place of colours, so that the page's style sheet can follow its theme.
pub(super) fn svg(plot: &Plot) -> Result<String> {
    let sheet = lay_out(plot, PAGE_WIDTH);
    let mut svg = String::new();
    paint(&sheet, &SVGBackend::with_string(&mut svg, pixels(&sheet, FINENESS)).into_drawing_area(), FINENESS, 0.0)?;
    for (class, [red, green, blue]) in [("ink", INK), ("faint", FAINT), ("grid", GRID)] {
        for property in ["fill", "stroke"] {
            let painted = format!(r##"{property}="#{red:02X}{green:02X}{blue:02X}""##);
            svg = svg.replace(&painted, &format!(r#"class="{class}-{property}""#));
        }
    }
    // Inside HTML it needs no namespace.
    Ok(svg.replace(r#" xmlns="http://www.w3.org/2000/svg""#, "").replace(r#" opacity="1""#, ""))
}

pub(super) fn png(plot: &Plot) -> Result<Vec<u8>> {
    let sheet = lay_out(plot, PAGE_WIDTH);
    // Bars have no slanted edges to smooth.
    let zoom = if matches!(plot.marks, Marks::Bars(_)) { PNG_DENSITY } else { FINENESS };
    let (width, height) = pixels(&sheet, zoom);
    let mut levels = vec![255; width as usize * height as usize * 3];
    // The bitmap backend sets text a little higher than a browser does.
    paint(&sheet, &BitMapBackend::with_buffer(&mut levels, (width, height)).into_drawing_area(), zoom, 2.0)?;
    let large = RgbImage::from_raw(width, height, levels).context("a chart has the wrong size")?;
    let (width, height) = pixels(&sheet, PNG_DENSITY);
    let picture = if zoom > PNG_DENSITY { imageops::thumbnail(&large, width, height) } else { large };
    let mut file = Cursor::new(Vec::new());
    picture.write_to(&mut file, ImageFormat::Png)?;
    Ok(file.into_inner())
}

pub fn lay_out(plot: &Plot, width: f64) -> Sheet {
    let mut sheet = Sheet::new(width);
    sheet.paragraph(&plot.title, TITLE_SIZE, INK);
    match &plot.marks {
        Marks::Lines(series) => lines::draw(&mut sheet, plot, series),
        Marks::Bars(bars) => bars::draw(&mut sheet, plot, bars),
    }
    if let Some(note) = &plot.note {
        sheet.paragraph(note, TEXT_SIZE, FAINT);
    }
    sheet
}

fn pixels(sheet: &Sheet, zoom: f64) -> (u32, u32) {
    ((sheet.width * zoom) as u32, (sheet.height() * zoom) as u32)
}

fn paint<B: DrawingBackend>(sheet: &Sheet, area: &DrawingArea<B, Shift>, zoom: f64, text_drop: f64) -> Result<()> {
    let at = |&[x, y]: &[f64; 2]| ((x * zoom).round() as i32, (y * zoom).round() as i32);
    let path = |points: &[[f64; 2]]| points.iter().map(at).collect::<Vec<_>>();
    for (shape, [red, green, blue]) in &sheet.shapes {
        let colour = RGBColor(*red, *green, *blue);
        let painted = match shape {
            Shape::Line(points, width) => {
                area.draw(&PathElement::new(path(points), colour.stroke_width((width * zoom) as u32)))
            }
            Shape::Polygon(corners) => area.draw(&Polygon::new(path(corners), colour.filled())),
            Shape::Rectangle(from, to) => area.draw(&Rectangle::new([at(from), at(to)], colour.filled())),
            Shape::Disc(centre, radius) => area.draw(&Circle::new(at(centre), radius * zoom, colour.filled())),
            Shape::Text { text, at: [x, y], size, align } => {
                let style = (FONT, size * zoom).into_font().color(&colour).pos(Pos::new(*align, VPos::Center));
                area.draw_text(text, &style, at(&[*x, y + text_drop]))
            }
        };
        painted.map_err(|error| anyhow!("a chart could not be drawn: {error}"))?;
    }
    area.present().map_err(|error| anyhow!("a chart could not be finished: {error}"))
}
