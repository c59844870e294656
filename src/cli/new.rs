//! `vitro new`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{Exit, output};
use crate::experiments::user::TEMPLATE;

#[derive(clap::Args)]
pub struct Arguments {
    /// The experiment file to make
    #[arg(value_name = "FILE.toml")]
    path: PathBuf,
    /// Print the file's name as JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(Arguments { path, json }: Arguments) -> Result<Exit> {
    let name = path.display().to_string();
    ensure!(name.to_lowercase().ends_with(".toml"), "{name}: an experiment file's name ends in .toml");
    crate::files::write_new(&path, TEMPLATE.as_bytes())?;
    let run = crate::measure::command_line(["run".into(), name.clone()]);
    match json {
        true => output::print_json(&serde_json::json!({"written": [name]})),
        false => output::print(&format!("Wrote {name}. Edit it, and measure it with: {run}")),
    }?;
    Ok(Exit::Done)
}
