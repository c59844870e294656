use super::*;
use crate::report::{Cells, bytes, count, is_lmem_line, metric_text, table};

#[test]
fn numbers_are_short_and_have_units() {
    assert_eq!(
        [0.0, 512.0, 1536.0, 138412032.0, -3.0 * 1024f64.powi(3)].map(bytes),
        ["0 B", "512 B", "1.50 KiB", "132 MiB", "-3.00 GiB"]
    );
    assert_eq!(
        [231.0, 0.01234, 65536.0, 999_999.0, 12_140_000.0, 1e300].map(count),
        ["231", "0.0123", "65.5 k", "1.00 M", "12.1 M", "1.00e300"]
    );
    let psnr = Metric::new("psnr", "dB", "");
    assert_eq!(
        [json!(48.26), json!(true), json!("exact"), json!(null)].map(|value| metric_text(&psnr, &value)),
        ["48.3 dB", "yes", "exact", ""]
    );
    assert_eq!(["TEMP lmem0[256];", "MOV R0, lmem[1];", "TEMP globalmem0;"].map(is_lmem_line), [true, true, false]);
}

#[test]
fn rows_have_varying_axes_passes_and_headline_metrics() {
    let cells = Cells::of(&oit_sort());
    assert_eq!(
        cells.header.join("|"),
        "scene|method|median|95% interval|processes|clear|capture|resolve|fragments|status"
    );
    assert_eq!(
        cells.rows[0].join("|"),
        "hair|insertion|24.5 ms|±0.5%|3|0.100 ms (0%)|6.50 ms (27%)|17.9 ms (73%)|12.1 M|ok"
    );
}

#[test]
fn fixed_axes_and_equal_reasons_are_stated_once() {
    let mut record = local_arrays();
    record.cases[0].metrics.insert("truncated_pixels".into(), 3.into());
    let cells = Cells::of(&record);
    assert_eq!(cells.fixed, "touched=few");
    assert_eq!(cells.rows[16][4], "0.550 to 0.840 ms");
    assert_eq!(cells.rows[25].join("|"), "compute|4096|off|-|-|-|-|unsupported [2]");
    assert_eq!(
        cells.footnotes,
        ["[1] unranked: it left out fragments of some pixels", "[2] unsupported: error C5041: the array is too large"]
    );
}

#[test]
fn the_table_warns_first_and_ends_in_the_findings() {
    let text = table(&Record { interrupted: true, ..minimal() });
    for expected in ["256 bits) (software renderer)", "wall (timed by the processor", "was interrupted", "length=256"] {
        assert!(text.contains(expected), "{text}");
    }
    assert!(text.ends_with("REPRODUCED      Arrays are slow.\n                They were.\n"), "{text}");
    assert!(table(&local_arrays()).lines().all(|line| line.chars().count() <= 100));
}

#[test]
fn no_control_character_reaches_the_terminal() {
    let difference = crate::report::diff(&[hostile(), minimal()], &[hostile()]).unwrap();
    for text in [table(&hostile()), difference.table()] {
        assert!(text.contains("alert(1)") && !text.contains(|letter: char| letter.is_control() && letter != '\n'));
    }
}
