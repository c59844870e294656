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
        if std::fs::read(&path).is_ok_and(|existing| existing != content) {
            output::tell("kept", &format!("{} differs from the built-in one; delete it to get that", path.display()));
            kept.push(path);
            continue;
        }
        let parent = path.parent().unwrap_or(&folder);
        std::fs::create_dir_all(parent)
            .with_context(|| format!("the folder {} could not be made", parent.display()))?;
        crate::system::write_atomically(&path, content)?;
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
