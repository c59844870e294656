use super::*;
use crate::report::{Bar, Dash, Marks, Plot, Series, plots};

fn series(plot: &Plot) -> &[Series] {
    let Marks::Lines(series) = &plot.marks else { panic!("{plot:?} has no lines") };
    series
}

fn bars(plot: &Plot) -> &[Bar] {
    let Marks::Bars(bars) = &plot.marks else { panic!("{plot:?} has no bars") };
    bars
}

fn charted(record: Record, charts: Value) -> Vec<Plot> {
    plots(&[&Record { charts: parsed(charts), ..record }])
}

#[test]
fn other_varying_axes_make_series_of_ranked_cases() {
    let plot = &plots(&[&local_arrays()])[0];
    assert_eq!(
        (plot.x.label.as_str(), plot.y.label.as_str(), plot.x.log, plot.y.log),
        ("length (elements)", "time (ms)", true, true)
    );
    assert!(plot.note.as_ref().unwrap().starts_with("2 cases left out"));
    let [plain, primed, compute, _] = series(plot) else { panic!("{plot:?}") };
    assert_eq!(primed.label, "stage=fragment primer=on");
    assert_eq!(primed.points.last().map(|point| (point.x, point.y)), Some((1024.0, 2.67)));
    assert_eq!([plain.colour, primed.colour, compute.colour], [[17, 125, 196], [230, 159, 0], [0, 158, 115]]);
    assert_eq!([plain.dash, primed.dash, compute.dash], [Dash::Solid; 3]);
}

#[test]
fn bars_are_split_coloured_and_divided_into_passes() {
    let plots = plots(&[&oit_sort()]);
    assert_eq!(
        Vec::from_iter(plots.iter().map(|plot| &plot.title)),
        ["Frame time: scene=hair", "Frame time: scene=deep"]
    );
    let bar = &bars(&plots[1])[2];
    assert_eq!((bar.label.as_str(), bar.colour, bar.value), ("rbs", RBS_COLOUR, 94.5));
    let resolve = &bar.segments[2];
    assert!(
        resolve.pass == "resolve" && (resolve.value - 65.8).abs() < 1e-9 && resolve.colour(bar.colour) == RBS_COLOUR
    );
}

#[test]
fn declarations_filter_cases_and_choose_metrics() {
    let plots = charted(
        oit_sort(),
        json!([
            { "x": "scene", "only": { "scene": "hair" }, "if_varied": "scene" },
            { "x": "scene", "only": { "method": "none" } },
            { "x": "no such axis" },
            { "x": "scene", "y": ["no such metric"] },
            { "title": "Cost", "x": "scene", "y": ["gpu_bytes", "fragments"], "only": { "method": "rbs" } },
        ]),
    );
    let [memory, fragments] = plots.as_slice() else { panic!("{plots:?}") };
    assert_eq!((memory.y.label.as_str(), fragments.title.as_str()), ("gpu bytes (MiB)", "Cost: fragments"));
    assert_eq!(memory.x.categories, ["hair", "deep"]);
    let [only] = series(memory) else { panic!("{memory:?}") };
    assert_eq!((only.label.as_str(), only.colour, only.points[1].x, only.points[1].y), ("", RBS_COLOUR, 1.0, 384.0));
}

#[test]
fn machines_with_one_renderer_are_told_apart_and_keep_the_techniques_colour() {
    let record = Record { charts: parsed(json!([{ "x": "scene", "only": { "method": "rbs" } }])), ..oit_sort() };
    let plots = plots(&[&record, &record]);
    let [first, second] = series(&plots[0]) else { panic!("{plots:?}") };
    assert_eq!([&first.label, &second.label], ["#1 NVIDIA H200/PCIe/SSE2", "#2 NVIDIA H200/PCIe/SSE2"]);
    assert!(first.colour == second.colour && first.dash != second.dash && first.marker != second.marker);
}

#[test]
fn a_record_without_charts_gets_one() {
    assert_eq!(bars(&plots(&[&minimal()])[0])[0].value, 1.33);
    let plot = &plots(&[&record("bare", local_arrays().cases)])[0];
    assert_eq!((plot.title.as_str(), plot.x.log, series(plot).len()), ("Time by length", true, 4));
}

#[test]
fn a_logarithmic_axis_gives_way_to_zero() {
    let mut record = local_arrays();
    record.cases[0].median_ms = Some(0.0);
    let plot = &plots(&[&record])[0];
    assert!(plot.x.log && !plot.y.log);
}

#[test]
fn a_logarithmic_x_axis_with_a_zero_spaces_its_values_evenly_and_in_order() {
    let mut record = local_arrays();
    record.cases.reverse();
    for case in record.cases.iter_mut().filter(|case| case.params["length"] == 4) {
        case.params.insert("length".into(), 0.into());
    }
    let plot = &plots(&[&record])[0];
    let places: Vec<u32> = plot.x.categories.iter().map(|name| name.parse().unwrap()).collect();
    assert!(!plot.x.log && places.len() > 1 && places[0] == 0 && places.is_sorted(), "{:?}", plot.x);
}
