//! An open draft at work: a pause in the typing stores it, draws it and measures it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use indexmap::IndexMap;

use super::draft::Draft;
use super::live::LivePicture;
use super::{store, sweeps};
use crate::app::code::Mark;
use crate::app::page::{Ground, Page};
use crate::app::watcher::PolledFiles;
use crate::experiments::{Run, Site};
use crate::measure::Status;

const PAUSE: Duration = Duration::from_millis(450);
/// Typing without a pause is stored this often.
const STORE_INTERVAL: Duration = Duration::from_secs(2);

pub struct Desk {
    pub id: egui::Id,
    pub draft: Draft,
    pub page: Page,
    pub live: LivePicture,
    pub sheet: usize,
    pub shows_before: bool,
    pub sweeps: IndexMap<String, String>,
    /// It came back after a restart, and may be what caused that. So nothing runs until the user edits or asks.
    pub is_dormant: bool,
    /// The draft as it was at the last pause, and the site that holds it.
    settled: (Draft, Site),
    typed_at: Instant,
    /// Where it is stored, what was last stored there, and when.
    stored: (Option<PathBuf>, Option<Draft>, Instant),
    watched: (Vec<PathBuf>, PolledFiles),
    saves: u32,
    /// Its choices at the last frame.
    chosen: Run,
}

impl Desk {
    pub fn new(draft: Draft, path: Option<PathBuf>, is_dormant: bool) -> Self {
        let (live, sheet, shows_before, sweeps, settled, watched, saves, chosen) = Default::default();
        let (id, page, now) = (egui::Id::unique(fastrand::u64(..)), Page::of(draft.run.clone()), Instant::now());
        let (stored, typed_at) =
            ((path, is_dormant.then(|| draft.clone()), now), now.checked_sub(PAUSE).unwrap_or(now));
        Self {
            id,
            draft,
            page,
            live,
            sheet,
            shows_before,
            sweeps,
            is_dormant,
            settled,
            typed_at,
            stored,
            watched,
            saves,
            chosen,
        }
    }

    pub fn note_typing(&mut self) {
        (self.typed_at, self.is_dormant) = (Instant::now(), false);
    }

    /// Whether what is on screen is not yet all that follows from the text.
    pub fn is_busy(&self) -> bool {
        self.is_typing() || !self.page.is_planned() || self.page.wants_run || self.page.is_measuring()
    }

    pub fn is_typing(&self) -> bool {
        self.settled.0.sheets != self.draft.sheets
    }

    /// What it would lose is written, and once it would lose nothing its file goes.
    pub fn store(&mut self, is_kept: bool) -> Result<()> {
        let wanted = Some(&self.draft).filter(|draft| is_kept && draft.is_unsaved());
        let (Some(path), last, at) = &mut self.stored else { return Ok(()) };
        if last.as_ref() != wanted {
            (*last, *at) = (wanted.cloned(), Instant::now());
            store::write(path, wanted)?;
        }
        Ok(())
    }

    /// It runs only while it is `shown`. `is_free` tells that nothing else uses the GPU.
    pub fn advance(&mut self, context: &egui::Context, outer: &Ground, is_shown: bool, is_free: bool) {
        self.follow_files(outer);
        self.draft.run = Run { fix: Vec::new(), ..self.page.run.clone() };
        let has_paused = self.typed_at.elapsed() >= PAUSE;
        if (has_paused || self.stored.2.elapsed() >= STORE_INTERVAL)
            && let Err(error) = self.store(true)
        {
            self.page.error = Some(format!("Unsaved text would not survive a restart: {error:#}"));
        }
        if self.is_typing() && has_paused || self.settled.0.run.subjects.is_empty() {
            self.settle(outer);
        }
        let ground = Ground { site: self.settled.1.clone(), saves: self.saves + outer.saves, ..*outer };
        // A full run takes a while, so only its text starts that by itself.
        if self.page.run != self.chosen && self.page.run.quick && !self.is_dormant {
            self.page.stop();
            self.page.wants_run = true;
        }
        (self.chosen, self.is_dormant) = (self.page.run.clone(), self.is_dormant && !self.page.wants_run);
        let has_picture = self.page.run.has_pictures() && is_shown && !self.is_dormant && self.page.fault.is_none();
        let plan = self.page.plan.clone().filter(|plan| has_picture && plan.cases.is_ok());
        let is_gpu_free = is_free && !self.page.is_measuring() && self.page.is_planned();
        match &plan {
            Some(plan) => self.live.advance(context, plan, [is_gpu_free, is_gpu_free && !self.page.wants_run]),
            None => self.live.rest(),
        }
        let is_drawn =
            plan.is_none_or(|plan| self.page.is_planned() && self.live.is_of(&plan) && !self.live.is_drawing());
        let was_planned = self.page.is_planned();
        self.page.advance(&ground, is_free && is_drawn && was_planned);
        if self.is_busy() {
            context.request_repaint_after(Duration::from_millis(if self.page.is_measuring() { 250 } else { 30 }));
        }
    }

    fn settle(&mut self, outer: &Ground) {
        self.draft.find_subjects();
        let (site, fix) = self.draft.site(&outer.site);
        self.page.wants_run |= !self.is_dormant && (site != self.settled.1 || fix != self.page.run.fix);
        self.page.run = Run { fix, ..self.draft.run.clone() };
        self.sweeps = sweeps::offered(self.draft.sheets.iter().map(|sheet| sheet.text.as_str()));
        self.settled = (self.draft.clone(), site);
    }

    fn follow_files(&mut self, outer: &Ground) {
        let files = self.draft.sheets.iter().filter_map(|sheet| sheet.file.clone());
        let files = Vec::from_iter(
            files.chain(self.page.sought.iter().filter(|path| self.settled.1.reach.held(path).is_none()).cloned()),
        );
        if files != self.watched.0 {
            self.draft.take_in(&self.page.sought, &outer.site);
            self.watched = (files.clone(), PolledFiles::new(files));
        } else if self.watched.1.was_saved() {
            self.draft.reload();
            self.draft.take_in(&self.page.sought, &outer.site);
            (self.saves, self.is_dormant, self.page.wants_run) = (self.saves + 1, false, true);
        }
    }

    /// Our own save changes no text.
    pub fn note_save(&mut self) {
        self.watched.0.clear();
    }

    /// Why the text as it is does not run, wholly or in some case.
    pub fn fault(&self) -> Option<&str> {
        let record = self.page.record.as_ref().filter(|_| !self.page.is_stale());
        let failed = record.and_then(|record| {
            record.cases.iter().rfind(|case| case.status == Status::Failed && case.cause.is_some() && !case.expected)
        });
        let drawn =
            self.live.fault.as_deref().filter(|_| self.page.plan.as_ref().is_some_and(|plan| self.live.is_of(plan)));
        let is_of_before = |case: &&crate::measure::CaseResult| {
            case.params.get(crate::experiments::fix::AXIS).is_some_and(|side| side == "A")
        };
        self.page
            .fault
            .as_deref()
            .or(drawn)
            .or(failed.filter(|case| !is_of_before(case)).and_then(|case| case.reason.as_deref()))
    }

    /// The lines of one sheet that the fault names, as in `a.frag:3:1: message`.
    pub fn marks(&self, sheet: usize) -> Vec<Mark> {
        let name = format!("{}:", self.draft.sheets[sheet].name.display());
        let mark = |line: &str| {
            let (at, _) = line.match_indices(&name).find(|(at, _)| *at == 0 || line[..*at].ends_with(' '))?;
            let (number, rest) = line[at + name.len()..].split_once(':')?;
            Some((
                number.parse().ok()?,
                rest.trim_start_matches(|own: char| own.is_ascii_digit() || ": ".contains(own)).to_owned(),
            ))
        };
        self.fault().into_iter().flat_map(str::lines).filter_map(mark).collect()
    }
}
