//! Notices when a shader or a user's file is saved.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use notify::{EventKind, RecommendedWatcher, RecursiveMode, Watcher};

/// Editors save in several steps, so a reload waits for this much quiet.
const QUIET: Duration = Duration::from_millis(80);
const EXTENSIONS: [&str; 5] = ["glsl", "vert", "geom", "frag", "comp"];

pub struct ShaderWatcher {
    _watcher: RecommendedWatcher,
    changes: Receiver<Instant>,
    pending: Option<Instant>,
}

impl ShaderWatcher {
    pub fn new(folder: &Path) -> Result<Self> {
        let (sender, changes) = mpsc::channel();
        let is_shader =
            |path: &Path| path.extension().is_some_and(|found| EXTENSIONS.iter().any(|known| found == *known));
        let watch = || -> notify::Result<RecommendedWatcher> {
            let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                // Reloading reads the files, which must not count as a change.
                let is_write = |event: &notify::Event| !matches!(event.kind, EventKind::Access(_));
                if event.is_ok_and(|event| is_write(&event) && event.paths.iter().any(|path| is_shader(path))) {
                    let _ = sender.send(Instant::now());
                }
            })?;
            watcher.watch(folder, RecursiveMode::Recursive)?;
            Ok(watcher)
        };
        let watcher = watch().with_context(|| format!("{} cannot be watched for changes", folder.display()))?;
        Ok(Self { _watcher: watcher, changes, pending: None })
    }

    pub fn has_changed(&mut self) -> bool {
        self.pending = self.changes.try_iter().last().or(self.pending);
        self.pending.take_if(|at| at.elapsed() >= QUIET).is_some()
    }
}

type Stamp = Option<(SystemTime, u64)>;

/// A few files, which are polled: watching their folder could mean watching a whole home directory.
#[derive(Default)]
pub struct PolledFiles {
    stamps: Vec<(PathBuf, Stamp)>,
    /// Editors save in several steps, so a change counts once it has stood for a frame.
    is_changing: bool,
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().and_then(|metadata| Some((metadata.modified().ok()?, metadata.len())))
}

impl PolledFiles {
    pub fn new(paths: Vec<PathBuf>) -> Self {
        Self { stamps: paths.into_iter().map(|path| (path.clone(), stamp(&path))).collect(), is_changing: false }
    }

    pub fn was_saved(&mut self) -> bool {
        let mut changed = false;
        for (path, known) in &mut self.stamps {
            changed |= std::mem::replace(known, stamp(path)) != *known;
        }
        std::mem::replace(&mut self.is_changing, changed) && !changed
    }
}
