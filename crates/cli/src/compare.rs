//! `panzer check --against`: whether two schemas can play together, and share saves.

use panzer::Schema;
use panzer::internal::core::save::losses;
use serde_json::json;

use crate::outcome::{Failure, Report};

/// It fails unless the two can play together.
pub fn run(new: &Schema, old: &Schema) -> Report {
    let outcome = new.outline().compare(old.outline(), ["the new schema", "the old schema"]);
    let (version, differences) = (outcome.clone().ok(), outcome.err().unwrap_or_default());
    let mut lines = vec![format!(
        "The new schema is of version {}, and the old one of version {}.",
        new.version(),
        old.version()
    )];
    match version {
        Some(version) => lines.push(format!("They can play together, at version {version}.")),
        None => {
            lines.push("They cannot play together:".into());
            lines.extend(differences.iter().map(|difference| format!("  {difference}")));
            lines.push(format!(
                "Mark what is new with `@since {}`, and leave the rest as it was.",
                old.version() + 1
            ));
        }
    }
    let (forwards, backwards) = (losses(old, new), losses(new, old));
    lines.push(saves("An old save loads under the new schema", &forwards));
    lines.push(saves("A new save loads under the old schema", &backwards));
    let json = json!({
        "compatible": version.is_some(),
        "version": version,
        "differences": differences,
        "old_saves_may_lose": forwards,
        "new_saves_may_lose": backwards,
    });
    let failure =
        version.is_none().then(|| Failure::Run("the schemas cannot play together".into()));
    Report::new(lines.join("\n"), json).with_failure(failure)
}

fn saves(claim: &str, losses: &[String]) -> String {
    match losses {
        [] => format!("{claim}."),
        _ => format!("{claim}, unless that would lose a value of {}.", losses.join(", ")),
    }
}
