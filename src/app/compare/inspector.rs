//! One pixel: its fragments in depth order, and the colour that each technique gave it.

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui, vec2};
use glam::UVec2;

use super::comparison::Comparison;
use crate::app::theme;
use crate::app::widgets::{note, swatch};
use crate::oit::PixelLayer;

const COLUMN_GAP: f32 = 14.0;
const ROW_HEIGHT: f32 = 15.0;

pub fn show(ui: &mut Ui, comparison: &Comparison) {
    let (Some((pixel, layers)), Some(Ok((exact, _)))) = (&comparison.inspected, &comparison.exact) else {
        note(ui, "PIXEL", theme::QUIET);
        return;
    };
    (ui.spacing_mut().item_spacing, ui.spacing_mut().interact_size.y) = (vec2(COLUMN_GAP, 2.0), ROW_HEIGHT);
    ui.columns(2, |columns| {
        match layers {
            Ok(layers) => fragments(&mut columns[0], comparison, *pixel, layers),
            Err(reason) => drop(note(&mut columns[0], reason, theme::WARNING)),
        }
        colours(&mut columns[1], comparison, *pixel, exact.get_pixel(pixel.x, pixel.y).0);
    });
}

/// A name on the left, and figures on the right.
fn line(ui: &mut Ui, srgb: Option<[u8; 3]>, name: RichText, figures: RichText) -> egui::Response {
    let row = ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 5.0;
        srgb.into_iter().for_each(|srgb| swatch(ui, theme::colour(srgb)));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.label(figures.monospace().size(10.5));
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(name.small()).truncate()));
        });
    });
    row.response
}

fn fragments(ui: &mut Ui, comparison: &Comparison, pixel: UVec2, layers: &[PixelLayer]) {
    let count = layers.len();
    note(
        ui,
        &format!("PIXEL {}, {}: {count} FRAGMENT{}", pixel.x, pixel.y, if count == 1 { "" } else { "S" }),
        theme::QUIET,
    )
    .on_hover_text("Read back from the GPU. Until you click a pixel, this is the deepest one.");
    line(ui, None, RichText::new("nearest first").weak(), RichText::new("depth alpha transm.").weak())
        .on_hover_text("Depth is along the view, in the model's units. Transmittance is the share of a fragment's light that the nearer ones let through.");
    // Five digits of the farthest.
    let decimals = layers.last().map_or(0.0, |layer| 4.0 - layer.depth.log10().floor()).clamp(0.0, 12.0) as usize;
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, count, |ui, ranks| {
        for rank in ranks {
            let PixelLayer { part, srgb, alpha, depth, transmittance } = &layers[rank];
            let drops = |&(_, place): &(&str, usize)| {
                comparison.entries[place].settings.cap().is_some_and(|cap| cap.drops(rank as u32, count as u32))
            };
            let dropped: Vec<&str> =
                ["A", "B"].into_iter().zip(comparison.pair).filter(drops).map(|(letter, _)| letter).collect();
            let name = match dropped.is_empty() {
                true => RichText::new(format!("{} {part}", rank + 1)),
                false => RichText::new(format!("{} dropped by {}: {part}", rank + 1, dropped.join(", ")))
                    .color(theme::WARNING),
            };
            line(
                ui,
                Some(*srgb),
                name,
                RichText::new(format!("{depth:.decimals$} {alpha:.3} {:>6.2}%", transmittance * 100.0)),
            );
        }
    });
}

fn colours(ui: &mut Ui, comparison: &Comparison, pixel: UVec2, exact: [u8; 3]) {
    let [red, green, blue] = exact;
    note(ui, &format!("STEPS FROM THE EXACT #{red:02X}{green:02X}{blue:02X}"), theme::QUIET)
        .on_hover_text("The exact colour, then the technique's, and their largest difference in 8-bit steps.");
    let drawn = comparison
        .entries
        .iter()
        .filter_map(|entry| Some((entry, entry.current()?.picture.get_pixel(pixel.x, pixel.y).0)));
    let drawn: Vec<_> = drawn.collect();
    let rows = |columns: &mut [Ui]| {
        for (ui, half) in columns.iter_mut().zip(drawn.chunks(comparison.entries.len().div_ceil(2))) {
            for &(entry, own) in half {
                let steps = own.into_iter().zip(exact).map(|(own, exact)| own.abs_diff(exact)).max().unwrap_or(0);
                let figure =
                    RichText::new(steps.to_string()).color(if steps > 1 { theme::WARNING } else { theme::QUIET });
                let [red, green, blue] = own;
                ui.horizontal(|ui| {
                    swatch(ui, theme::colour(exact));
                    ui.add_space(-ui.spacing().item_spacing.x);
                    line(ui, Some(own), RichText::new(&entry.label), figure)
                        .on_hover_text(format!("{red:02X}{green:02X}{blue:02X}, {steps} of 255 from the exact colour"));
                });
            }
        }
    };
    // A list that grew the panel would change the picture's size, and so start the comparison again, without end.
    ScrollArea::vertical().id_salt("colours").auto_shrink(false).show(ui, |ui| ui.columns(2, rows));
}
