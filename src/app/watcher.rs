//! Notices when a shader is saved.

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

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
