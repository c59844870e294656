use std::fs;
use std::path::{Path, PathBuf};

use super::*;
use crate::report::{Format, json, table, write};

fn written(records: &[Record], name: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    write(records, &folder.path().join(name), false).unwrap();
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn the_extension_picks_the_format() {
    let formats = ["a.JSON", "a.csv", "a.Markdown", "a.b.htm"].map(|name| Format::of(Path::new(name)).unwrap());
    assert_eq!(formats, [Format::Json, Format::Csv, Format::Markdown, Format::Html]);
    assert!(Format::of(Path::new("json")).unwrap_err().to_string().contains(".json, .csv, .md"));
}

#[test]
fn json_is_one_record_or_an_array() {
    let records = [oit_sort(), local_arrays()];
    assert_eq!(serde_json::from_str::<Record>(&json(&records[..1], false)).unwrap(), records[0]);
    assert_eq!(serde_json::from_str::<Vec<Record>>(&json(&records[..1], true)).unwrap(), records[..1]);
    assert_eq!(serde_json::from_str::<Vec<Record>>(&json(&records, false)).unwrap(), records);
}

#[test]
fn every_format_names_a_software_renderer() {
    let named = "(software renderer)";
    for (name, mark) in [("a.json", r#""software": true"#), ("a.csv", ",4.5,true,"), ("a.md", named), ("a.html", named)]
    {
        assert!(written(&[minimal()], name).contains(mark), "{name}");
        assert!(!written(&[record("test", Vec::new())], name).contains(mark), "{name}");
    }
}

#[test]
fn csv_has_a_row_for_each_case_and_distinct_columns() {
    let mut record = minimal();
    record.cases[0].params.insert("status".into(), "mine".into());
    assert_eq!(
        Vec::from_iter(written(&[record], "a.csv").lines()),
        [
            "experiment,renderer,version,software,date,stage,length,primer,axis_status,\
             status,checked,ranked,reason,clock,median_ms,low_ms,high_ms,processes,draw_ms",
            "local-arrays,\"llvmpipe (LLVM 15.0.6, 256 bits)\",4.5,true,,fragment,256,off,mine,\
             ok,true,true,,wall,1.33,,,,1.33",
        ]
    );
}

#[test]
fn csv_keeps_formulas_as_text_and_numbers_as_numbers() {
    let text = written(&[hostile()], "a.csv");
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
    let rows: Vec<csv::StringRecord> = reader.records().map(Result::unwrap).collect();
    assert!(rows.iter().flatten().all(|field| !field.starts_with('=')));
    assert!(rows[1][1].starts_with("'=1+1 <script>"));
    assert_eq!((rows.len(), &rows[0][6], &rows[1][6]), (3, "offset", "-5"));
}

#[test]
fn markdown_keeps_foreign_strings_as_text() {
    let text = written(&[hostile()], "a.md");
    let safe = r#"=1+1 &lt;script&gt;alert(1)&lt;/script&gt; a\|b \[x\](https:\//x.test) www\.x.test @&#8288;all "q" \`t\` \# h"#;
    assert!(text.contains(&format!("- **Device:** {safe}")), "{text}");
    let (prose, source) = text.split_once("\n`````glsl\n````\n").unwrap();
    assert!(source.ends_with("\n`````\n"));
    // Once, in the command's fence.
    assert_eq!(prose.matches("<script>").count(), 1);
    let bars =
        prose.lines().filter(|line| line.starts_with('|')).map(|line| line.replace("\\|", "").matches('|').count());
    assert_eq!(Vec::from_iter(bars), [8; 4]);
}

#[test]
fn markdown_links_its_charts_and_shows_each_shader_file_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my (1st) post.md");
    write(&[local_arrays(), oit_sort()], &path, false).unwrap();
    let text = fs::read_to_string(path).unwrap();
    assert!(text.contains("![Frame time: scene=deep](my%20%281st%29%20post-3.png)"));
    assert_eq!(image::open(folder.path().join("my (1st) post-3.png")).unwrap().width(), 1280);
    assert_eq!(text.matches("```glsl").count(), 1);
    assert!(text.find("(reproduced)").unwrap() < text.find("| stage |").unwrap());
}

#[test]
fn html_keeps_foreign_strings_as_text() {
    let page = written(&[hostile(), hostile()], "a.html");
    assert!(page.contains("&lt;script&gt;alert(1)") && page.matches("<svg").count() == 2);
    for raw in ["<script", "\"q\"", "\x1b"] {
        assert!(!page.contains(raw), "{raw}");
    }
}

#[test]
fn html_overlays_machines_and_gives_experiments_sections() {
    let page = written(&[local_arrays(), oit_sort(), local_arrays()], "a.html");
    assert_eq!(
        ["<section", "<svg", "Shared memory is slower still."].map(|part| page.matches(part).count()),
        [2, 3, 1]
    );
    assert!(page.contains("#2 NVIDIA H200") && !page.contains("http:") && !page.contains("src="));
}

#[test]
fn the_inspector_marks_local_memory_and_stays_small() {
    let mut record = local_arrays();
    record.shaders.extend((1..=36).map(|length| listing("vertex", length)));
    let page = written(&[record], "a.html");
    for expected in [
        "<mark>TEMP lmem0[256];\n</mark>",
        "<i>… 149 more in the JSON record</i><mark>MOV.F R1, lmem0[R2.x];",
        "<code>stage=compute length=64 primer=on</code>",
        "The compute shader was recompiled.",
        "<pre>#version 430\n#define LENGTH 64</pre>",
        r##"the same 298 lines as <a href="#e1-m1-0-0">"##,
    ] {
        assert!(page.contains(expected), "{expected}");
    }
    assert!(page.len() < 400_000, "{}", page.len());
}

#[test]
fn nonsense_numbers_and_missing_cases_are_still_reported() {
    let charts: Vec<_> = parsed(
        json!([{ "x": "n", "log_x": true, "log_y": true }, { "kind": "bars", "log_y": true }, { "kind": "bars" }]),
    );
    let sets: [&[f64]; 7] = [
        &[],
        &[0.0],
        &[-1.0, -1.0],
        &[1e-320, 1e-29],
        &[1e-29, 9e29],
        &[f64::MAX, f64::MIN, f64::NAN],
        &[1.0, 1.0 + 1e-15],
    ];
    for times in sets {
        let case = |&ms: &f64| CaseResult {
            passes: [("a".into(), ms), ("b".into(), -ms)].into(),
            ..timed(json!({ "n": ms }), ms)
        };
        let records = [Record { charts: charts.clone(), ..record("odd", times.iter().map(case).collect()) }];
        assert!(table(&records[0]).lines().all(|line| line.len() < 160));
        for name in ["a.csv", "a.md", "a.html"] {
            assert!(!written(&records, name).is_empty());
        }
    }
}

#[test]
fn realistic_records_are_written_in_every_format() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = std::env::var_os("VITRO_KEEP_REPORTS").map_or(scratch.path().to_owned(), PathBuf::from);
    let slower = |mut record: Record| {
        for case in &mut record.cases {
            case.median_ms = case.median_ms.map(|ms| ms * 3.0);
            case.interval_ms = case.median_ms.map(|ms| [ms * 0.93, ms * 1.07]);
        }
        Record { device: minimal().device, ..record }
    };
    let overlaid = vec![local_arrays(), slower(local_arrays()), oit_sort(), slower(oit_sort())];
    for (name, records) in
        [("one", vec![local_arrays(), oit_sort()]), ("two", overlaid), ("odd", vec![hostile(), minimal()])]
    {
        fs::write(folder.join(name).with_extension("txt"), String::from_iter(records.iter().map(table))).unwrap();
        for extension in ["json", "csv", "md", "html"] {
            write(&records, &folder.join(name).with_extension(extension), false).unwrap();
        }
        assert!(folder.join(format!("{name}-3.png")).is_file());
    }
}

#[test]
fn any_times_come_back_from_a_file_bit_for_bit() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let (path, mut records) = (folder.path().join("result.json"), [oit_sort(), local_arrays(), hostile()]);
    for _ in 0..20 {
        for case in records.iter_mut().flat_map(|record| &mut record.cases) {
            let mut time = || f64::from_bits(random.u64(..f64::MAX.to_bits()));
            (case.median_ms, case.interval_ms) = (Some(time()), Some([time(), time()]));
            case.samples_ms.iter_mut().chain(case.passes.values_mut()).for_each(|ms| *ms = time());
            case.reason = Some((0..12).map(|_| random.char(..'\u{2100}')).collect());
        }
        write(&records, &path, true).unwrap();
        assert_eq!(Record::read(&path).unwrap(), records);
    }
}

#[test]
fn a_damaged_result_is_refused_by_name_or_shown_in_every_format() {
    let (folder, original) = (tempfile::tempdir().unwrap(), oit_sort());
    let (path, mut shown) = (folder.path().join("damaged.json"), 0);
    for (seed, bytes) in crate::testing::damaged_copies(serde_json::to_string(&original).unwrap().as_bytes()) {
        fs::write(&path, bytes).unwrap();
        match Record::read(&path) {
            Ok(records) => {
                assert!(!table(&records[0]).is_empty(), "seed {seed}");
                let name = if seed % 4 == 0 { "a.html" } else { "a.csv" };
                assert!(!written(&records, name).is_empty(), "seed {seed}");
                shown += 1;
            }
            Err(error) => assert!(error.to_string().contains("damaged.json"), "seed {seed}: {error:#}"),
        }
    }
    assert!(shown > 20);
}
