//! `vitro new`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{Exit, output};
use crate::experiments::user::TEMPLATE;
use crate::oit::Methods;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file to make
    #[arg(value_name = "FILE.toml")]
    path: PathBuf,
    /// Make a technique file, starting from this built-in technique, in place of an experiment file
    #[arg(long, value_name = "NAME")]
    from: Option<String>,
    /// Print the file's name as JSON
    #[arg(long)]
    json: bool,
}

pub fn execute(Arguments { path, from, json }: Arguments) -> Result<Exit> {
    let name = path.display().to_string();
    ensure!(
        name.to_lowercase().ends_with(".toml"),
        "{name}: the name of an experiment or technique file ends in .toml"
    );
    let (text, arguments) = match from {
        Some(method) => {
            (Methods::copy_of(&method)?, vec!["compare".into(), "--methods".into(), format!("tuned,{method},{name}")])
        }
        None => (TEMPLATE.to_owned(), vec!["run".into(), name.clone()]),
    };
    crate::files::write_new(&path, text.as_bytes())?;
    let run = crate::measure::command_line(arguments);
    match json {
        true => output::print_json(&serde_json::json!({"written": [name]})),
        false => output::print(&format!("Wrote {name}. Edit it, and measure it with: {run}")),
    }?;
    Ok(Exit::Done)
}
