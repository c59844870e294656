//! Any experiment before and after an edit, as A and B in one run.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::files::Texts;
use crate::gpu::{Compiler, ShaderFiles, Unsupported};
use crate::measure::{
    Axis, Case, CaseResult, Chart, Declaration, Domain, Experiment, Finding, Gap, Holds, MARGIN, Metric,
};
use crate::measure::{Params, Recipe, Record, Review, Scale, Status, Sweep, Trial, UNTOLD, Verdict};
use crate::measure::{completed, label_of, milliseconds, text_of};

pub const NAME: &str = "fix";
pub const AXIS: &str = "edit";
pub const SIDES: [&str; 2] = ["A", "B"];
/// B's metrics: the verdict on its output, and the words for that.
const OUTPUT: [&str; 2] = ["output", "output_because"];

/// The recipe's input.
#[derive(Serialize, Deserialize)]
pub struct Edit {
    pub recipes: [Recipe; 2],
    /// The files that B has in place of A's, under the names that the command gives them.
    pub files: Texts,
    /// Whether it can reach a case only through the text of its programs.
    pub is_of_shaders: bool,
    pub replaced: Vec<PathBuf>,
}

struct Fix {
    edit: Edit,
    sides: [Box<dyn Experiment>; 2],
}

pub fn make(recipe: &Recipe) -> Result<Box<dyn Experiment>> {
    let mut edit = Edit::deserialize(&recipe.input)?;
    edit.recipes.iter_mut().for_each(|own| own.keeps_pictures = recipe.keeps_pictures);
    let sides = [super::catalogue(&edit.recipes[0])?, super::catalogue(&edit.recipes[1])?];
    ensure!(
        sides[1].declaration().axes.iter().all(|axis| axis.name != AXIS),
        "--fix needs the axis `{AXIS}` for itself"
    );
    Ok(Box::new(Fix { edit, sides }))
}

fn side_of(params: &Params) -> usize {
    usize::from(params.get(AXIS).is_some_and(|side| side == SIDES[1]))
}

fn without_side(params: &Params) -> Params {
    params.clone().into_iter().filter(|(axis, _)| axis != AXIS).collect()
}

/// The places of each A and its B.
fn twins(record: &Record) -> Vec<[usize; 2]> {
    let of_side = |side| record.cases.iter().enumerate().filter(move |(_, case)| side_of(&case.params) == side);
    let label = |case: &CaseResult| label_of(&without_side(&case.params));
    let before = std::collections::HashMap::<_, _>::from_iter(of_side(0).map(|(place, case)| (label(case), place)));
    of_side(1).filter_map(|(place, case)| Some([*before.get(&label(case))?, place])).collect()
}

impl Fix {
    fn inner(&self, params: &Params) -> (&dyn Experiment, Params) {
        let side = self.sides[side_of(params)].as_ref();
        (side, completed(&side.declaration().axes, params))
    }

    /// Lets each side work on its own cases. What is said of the whole is B's.
    fn on_each_side(&self, record: &mut Record, work: fn(&dyn Experiment, &mut Record)) {
        for (side, experiment) in self.sides.iter().enumerate() {
            let mut cases = Vec::from_iter(record.cases.iter_mut().filter(|case| side_of(&case.params) == side));
            let mut own = Record::start(experiment.declaration(), record.device.clone(), String::new());
            own.cases = cases
                .iter()
                .map(|case| CaseResult { params: without_side(&case.params), ..(**case).clone() })
                .collect();
            work(experiment.as_ref(), &mut own);
            for (case, done) in cases.iter_mut().zip(own.cases) {
                **case = CaseResult { params: std::mem::take(&mut case.params), ..done };
            }
            if side == 1 {
                record.warnings.extend(own.warnings);
                record.notes.extend(own.notes);
            }
        }
    }

    /// A check of B's own goes before its likeness to A, which may itself be wrong.
    fn output(after: &CaseResult, likeness: Option<Trial>) -> Option<Trial> {
        let reason = || after.reason.as_deref().unwrap_or_default().lines().take(2).collect::<Vec<_>>().join(" ");
        Some(match (after.status, likeness) {
            (Status::Unsupported, _) => return None,
            (Status::Wrong, _) => Trial::new(false, format!("B is wrong: {}", reason())),
            (Status::Failed, _) => Trial::new(false, format!("B fails: {}", reason())),
            (_, Some(like))
                if like.verdict == Verdict::Reproduced || !after.checked || after.metric("flip").is_some() =>
            {
                like
            }
            (_, Some(unlike)) => Trial::new(true, format!("B passes its checks, though {}", unlike.says)),
            (_, None) if after.checked => {
                let depth = after.metric("deepest").map(|layers| format!(" on up to {layers} layers"));
                Trial::new(true, format!("B passes the check of its output{}", depth.unwrap_or_default()))
            }
            (_, None) => Trial::new(Verdict::Unclear, "there is no output to compare"),
        })
    }
}

impl Experiment for Fix {
    fn declaration(&self) -> Declaration {
        let mut own = self.sides[1].declaration();
        own.axes.push(Axis::choice(AXIS, "A is the text before the edit, and B after it", &SIDES));
        own.metrics.push(Metric::new(OUTPUT[0], "", "Whether B's output is still right").headline());
        own.metrics.push(Metric::new(OUTPUT[1], "", "What says so"));
        let names = Vec::from_iter(
            self.edit.replaced.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy()),
        );
        let question = format!("After the edit of {}, is B still right, and is it faster than A?", names.join(" and "));
        Declaration { name: format!("{} with a fix", own.name), question, charts: vec![Chart::bars()], ..own }
    }

    fn sweep(&self, scale: Scale) -> Sweep {
        let sweep = self.sides[1].sweep(scale);
        Sweep { main: sweep.main.with(AXIS, SIDES), ..sweep }
    }

    fn simplify(&self, params: &mut Params) -> Result<()> {
        let side = params.shift_remove_entry(AXIS);
        self.sides[1].simplify(params).map(|()| params.extend(side))
    }

    fn review(&self, cases: &[Params]) -> Result<Review> {
        let review = |side: usize| {
            let own = cases.iter().filter(|case| side_of(case) == side).map(|case| self.inner(case).1);
            self.sides[side].review(&Vec::from_iter(own))
        };
        let (before, after) = (review(0)?, review(1)?);
        // B may have files that A lacks.
        let files = after.files.into_iter().filter(|(path, _)| !self.edit.replaced.contains(path));
        let files = files.chain(before.files).chain(self.edit.files.clone()).collect();
        let mut work = [before.work.into_iter(), after.work.into_iter()];
        Ok(Review {
            warnings: after.warnings,
            work: cases.iter().map_while(|case| work[side_of(case)].next()).collect(),
            files,
        })
    }

    fn sharing_key(&self, params: &Params) -> Option<String> {
        let (experiment, own) = self.inner(params);
        experiment.sharing_key(&own).map(|key| key + SIDES[side_of(params)])
    }

    fn needs_wall_clock(&self, params: &Params) -> bool {
        self.sides.iter().any(|side| side.needs_wall_clock(&completed(&side.declaration().axes, params)))
    }

    fn set_up(&self, compiler: &mut Compiler, params: &Params) -> Result<Box<dyn Case>> {
        let ((experiment, own), recipe) = (self.inner(params), &self.edit.recipes[side_of(params)]);
        for axis in experiment.declaration().axes.iter().filter(|axis| axis.domain == Domain::Choice) {
            let value = &own[&axis.name];
            let is_known = axis.values.contains(value) || *value == axis.default;
            ensure!(is_known, Unsupported(format!("A has no {}={}", axis.name, text_of(value))));
        }
        compiler.read_from(ShaderFiles::new(recipe.glsl.as_deref(), &recipe.reach)?);
        experiment.set_up(compiler, &own)
    }

    fn needless(&self, record: &Record) -> Vec<usize> {
        let is_untouched = |twins: &[usize; 2]| {
            let [before, after] = twins.map(|place| &record.cases[place]);
            self.edit.is_of_shaders
                && before.shaders == after.shaders
                && before.status == after.status
                && !after.has_fault()
        };
        twins(record).into_iter().filter(is_untouched).flatten().collect()
    }

    fn annotate(&self, record: &mut Record) {
        self.on_each_side(record, |experiment, record| experiment.annotate(record));
    }

    fn conclude(&self, record: &mut Record) {
        let (twins, needless) = (twins(record), self.needless(record));
        // Concluding drops what the outputs are compared by, and may still find a case wrong.
        let likeness =
            |[before, after]: &[usize; 2]| self.sides[1].against(&record.cases[*before], &record.cases[*after]);
        let likeness = Vec::from_iter(twins.iter().map(likeness));
        self.on_each_side(record, |experiment, record| experiment.conclude(record));
        for ([_, after], likeness) in twins.into_iter().zip(likeness) {
            let Some(Trial { verdict, says, .. }) = Self::output(&record.cases[after], likeness) else { continue };
            let word = match verdict {
                Verdict::Reproduced => "right",
                Verdict::NotReproduced if record.cases[after].status == Status::Ok => "differs",
                Verdict::NotReproduced => "wrong",
                _ => "unclear",
            };
            record.cases[after].metrics.extend([(OUTPUT[0].into(), word.into()), (OUTPUT[1].into(), says.into())]);
        }
        let mut places = 0..;
        record.cases.retain(|_| places.next().is_some_and(|place| !needless.contains(&place)));
        record.notes.extend(
            (!needless.is_empty())
                .then(|| format!("The edit changes nothing in {} cases, which are left out.", needless.len() / 2)),
        );
    }

    fn findings(&self, record: &Record) -> Vec<Finding> {
        let (mut axes, mut outputs, mut races) = (record.varying_axes(), Vec::new(), Vec::new());
        axes.0.remove(AXIS);
        for [before, after] in twins(record).into_iter().map(|twins| twins.map(|place| &record.cases[place])) {
            let [Some(word), Some(says)] = OUTPUT.map(|name| after.metrics.get(name).map(text_of)) else { continue };
            let (label, race) = (axes.label(&after.params), record.race(after, before));
            let verdict = if word == "unclear" { Verdict::Unclear } else { (word == "right").into() };
            let with = if label.is_empty() { String::new() } else { format!("with {label}") };
            let passes = changed_passes(record, before, after);
            let time = |case: &CaseResult| {
                case.median_ms
                    .map(|_| milliseconds(passes.iter().filter_map(|name| case.passes.get(*name)).sum()))
                    .unwrap_or_default()
            };
            outputs.push(Trial::new(verdict, [says, with.clone()].join(", ").trim_end_matches(", ")).row([
                ("", label),
                ("output", word),
                ("changed pass", Vec::from_iter(passes.iter().map(|name| name.as_str())).join(" + ")),
                ("in A", time(before)),
                ("in B", time(after)),
                ("speed-up of the whole", race.map(|race| race.ratio.inverse().to_string()).unwrap_or_default()),
            ]));
            races.extend(race.map(|race| {
                let trial = race.faster([&"B", &"A"], &with).judged(race.ratio.difference(MARGIN).is_faster());
                Trial { rows: Vec::new(), ..trial }
            }));
        }
        // A that is broken is what a fix is for.
        let lacks_verdict =
            |gap: &Gap| side_of(gap.params) == 1 && gap.case.is_none_or(|case| !case.metrics.contains_key(OUTPUT[0]));
        let is_sound = outputs.iter().all(|trial| trial.verdict != Verdict::NotReproduced);
        let (gaps, rows) =
            (Vec::from_iter(record.gaps()), outputs.iter().flat_map(|trial| trial.rows.clone()).collect());
        let needed = "a case that the edit changes";
        let right = record.finding(
            Holds::InEvery,
            ("Is B's output still right?", needed),
            outputs,
            &Vec::from_iter(gaps.iter().copied().filter(lacks_verdict)),
        );
        let needed = "a case that the edit changes, with a time for both A and B";
        let faster = record.finding(Holds::Alike, ("Is B faster than A?", needed), races, &gaps);
        let is_moot = !is_sound && faster.verdict != Verdict::Untested;
        vec![
            Finding {
                table: rows,
                notes: right.notes.iter().filter(|own| !own.ends_with(UNTOLD)).cloned().collect(),
                ..right
            },
            if is_moot { faster.noting("B does other work than A.") } else { faster },
        ]
    }
}

/// Those that use a program which the other side lacks. Where that tells nothing, all.
fn changed_passes<'a>(record: &'a Record, before: &'a CaseResult, after: &'a CaseResult) -> IndexSet<&'a String> {
    let own =
        |one: &'a CaseResult, other: &'a CaseResult| one.shaders.iter().filter(|place| !other.shaders.contains(place));
    let listings = own(after, before).chain(own(before, after)).filter_map(|&place| record.shaders.get(place));
    let (changed, timed) = (
        IndexSet::<&String>::from_iter(listings.flat_map(|listing| &listing.passes)),
        before.passes.keys().chain(after.passes.keys()),
    );
    let is_told = timed.clone().any(|name| changed.contains(name));
    timed.filter(|name| !is_told || changed.contains(name)).collect()
}
