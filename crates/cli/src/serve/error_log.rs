//! Logs the rules' errors, at a bounded rate for each place in their code.

use std::collections::HashMap;
use std::time::{Duration, Instant};

/// An error that recurs, as one in a step does, is logged this seldom.
const REMINDER: Duration = Duration::from_secs(5);
/// Any further places count as one.
const MAX_PLACES: usize = 256;

struct Place {
    logged_at: Instant,
    unlogged: u64,
}

/// By the game's line that raised each, such as `rules.lua:12`.
#[derive(Default)]
pub struct ErrorLog(HashMap<String, Place>);

impl ErrorLog {
    /// `text` is the error and its traceback. Returns whether it was logged.
    pub fn log(&mut self, text: &str, now: Instant) -> bool {
        let (error, traceback) = text.rsplit_once("\nstack traceback:\n").unwrap_or((text, ""));
        // What lies below the game's own lines is the module's, and the same every time.
        let lines = traceback.lines().map(str::trim);
        let lines: Vec<_> =
            lines.filter(|it| !it.starts_with("panzer/") && !it.starts_with("[C]")).collect();
        let line = lines.first().map_or("", |line| line.split(": in ").next().unwrap_or(line));
        let line = if self.0.len() < MAX_PLACES || self.0.contains_key(line) { line } else { "" };
        if let Some(place) = self.0.get_mut(line).filter(|place| now < place.logged_at + REMINDER) {
            place.unlogged += 1;
            return false;
        }
        let before = self.0.insert(line.into(), Place { logged_at: now, unlogged: 0 });
        let repeats = before.map(|place| place.unlogged).filter(|&count| count > 0);
        let traceback = Some(lines.join(" < ")).filter(|it| !it.is_empty());
        tracing::error!(error, traceback, repeats, "an error in the rules");
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_whose_text_varies_is_logged_once_and_hides_no_other() {
        let (mut log, now) = (ErrorLog::default(), Instant::now());
        let error = |text: usize, line: usize| {
            format!(
                "{text}\nstack traceback:\n\t[C]: in function 'error'\n\trules.lua:{line}: in function <rules.lua:1>"
            )
        };
        assert_eq!((0..1000).filter(|&text| log.log(&error(text, 3), now)).count(), 1);
        assert!(log.log(&error(0, 4), now));
        assert!(log.log(&error(0, 3), now + REMINDER));
    }
}
