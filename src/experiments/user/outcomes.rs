//! Claims about how a case ends, and about what the driver says.

use super::findings::worded;
use crate::measure::{CaseResult, Outcome, Status, Trial, Verdict};

/// How far a case has got when it ends so.
fn stage(outcome: Outcome) -> u8 {
    match outcome {
        Outcome::CompileError => 0,
        Outcome::LinkError => 1,
        Outcome::GlError | Outcome::Hang | Outcome::Crash => 2,
        Outcome::Wrong => 3,
    }
}

/// Whether it has come to an end that says something of the driver.
pub fn is_told(case: &CaseResult) -> bool {
    case.status == Status::Ok || case.outcome.is_some()
}

/// The part of its reason that comes from the driver. What goes before names the file, its passes and its checks.
fn quoted(case: &CaseResult) -> Option<&str> {
    let after = |words: &str| Some(case.reason.as_ref()?.split_once(words)?.1);
    match case.outcome? {
        Outcome::CompileError | Outcome::LinkError => after("\n"),
        Outcome::GlError => after("OpenGL error "),
        Outcome::Crash => case.reason.as_deref(),
        Outcome::Wrong | Outcome::Hang => None,
    }
}

pub fn trial(claimed: Option<Outcome>, message: Option<&str>, case: &CaseResult, label: &str) -> Trial {
    let plain = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    let mut said = quoted(case).into_iter().chain(case.driver_messages.iter().map(String::as_str));
    let has_message = message.is_none_or(|wanted| said.any(|text| plain(text).contains(&plain(wanted))));
    let what = match case.outcome {
        None if case.checked => "it runs, and passes its checks",
        None => "it runs without an error",
        Some(Outcome::CompileError) => "a shader does not compile",
        Some(Outcome::LinkError) => "a program does not link",
        Some(Outcome::GlError) => "OpenGL raises an error",
        Some(Outcome::Wrong) => "its output is wrong",
        Some(Outcome::Hang) => "it hangs",
        Some(Outcome::Crash) => "it crashes",
    };
    let is_cut_short =
        case.outcome.is_some_and(|own| claimed.map_or(!has_message, |claimed| stage(own) < stage(claimed)));
    let (verdict, rest) = match message.filter(|_| claimed.is_none_or(|own| case.outcome == Some(own))) {
        _ if is_cut_short && claimed.is_some() => (Verdict::Unclear, ", so it does not get that far".into()),
        Some(text) if has_message => (Verdict::Reproduced, format!(", and the driver says \"{text}\"")),
        Some(text) => {
            let verdict = if is_cut_short { Verdict::Unclear } else { Verdict::NotReproduced };
            (verdict, format!(", and the driver does not say \"{text}\""))
        }
        None if claimed == Some(Outcome::Wrong) && case.status == Status::Ok && !case.checked => {
            (Verdict::Unclear, ", but no check says what is right".into())
        }
        None => ((case.outcome == claimed).into(), String::new()),
    };
    worded(verdict, label, &format!("{what}{rest}"))
}
