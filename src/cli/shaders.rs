//! `vitro shaders`

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Exit, output};
use crate::gpu::ShaderFiles;

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write to. Files there that differ are kept
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Print the files written and kept as JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(Arguments { folder, json }: Arguments) -> Result<Exit> {
    let (mut written, mut kept) = (Vec::new(), Vec::new());
    for (name, content) in ShaderFiles::built_in() {
        let path = folder.join(name);
        // The user named the folder, and no link below it.
        let is_linked = name.ancestors().any(|inner| inner != "" && folder.join(inner).is_symlink());
        let is_there = is_linked || path.exists();
        if is_there && !std::fs::read(&path).is_ok_and(|existing| existing == content) {
            let why =
                if is_linked { "lies behind a link" } else { "differs from the built-in one; delete it to get that" };
            output::tell("kept", &format!("{} {why}", path.display()));
            kept.push(path);
            continue;
        } else if !is_there {
            let parent = path.parent().unwrap_or(&folder);
            std::fs::create_dir_all(parent)
                .with_context(|| format!("the folder {} could not be made", parent.display()))?;
            crate::files::write_new(&path, content)?;
        }
        written.push(path);
    }
    match json {
        true => output::print_json(&serde_json::json!({"written": written, "kept": kept})),
        false => {
            output::print(&format!("Wrote {} shaders. Edit them, and pass --glsl {}", written.len(), folder.display()))
        }
    }?;
    Ok(Exit::Done)
}
