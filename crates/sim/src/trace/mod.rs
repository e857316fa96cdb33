//! Recorded movement: a CSV file of `t,id,x,y[,z]`, in seconds and metres.

mod table;

use std::collections::HashMap;
use std::path::Path;

use glam::DVec3;

use crate::motion::TICK;
use crate::spline::Spline;
use crate::{Error, Pose};

/// The most ticks in all tracks together: 32 players for some 40 minutes.
const MAX_TICKS: f64 = 5e6;
/// Below this speed, in metres a second, the direction of travel is mostly noise.
const STANDING: f64 = 0.5;

/// One player's movement, at 60 Hz.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Track {
    /// Seconds from the start of the trace to its first pose.
    pub start: f64,
    pub poses: Vec<Pose>,
}

impl Track {
    pub fn end(&self) -> f64 {
        self.start + (self.poses.len() - 1) as f64 * TICK
    }
}

/// Recorded tracks, in the order of their ids.
#[derive(Debug)]
pub struct Trace {
    pub(crate) name: String,
    pub(crate) tracks: Vec<Track>,
}

impl Trace {
    /// Reads a file, as a program writes it or a spreadsheet saves it.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let fail = |why: String| Error::Input(format!("{}: {why}", path.display()));
        let bytes = std::fs::read(path).map_err(|error| fail(error.to_string()))?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, tracks: tracks(&bytes).map_err(fail)? })
    }
}

fn tracks(bytes: &[u8]) -> Result<Vec<Track>, String> {
    let mut by_id: HashMap<String, Vec<table::Row>> = HashMap::new();
    for row in table::read(bytes)? {
        by_id.entry(row.id.clone()).or_default().push(row);
    }
    // Shorter first, so that whole numbers sort by value.
    let mut by_id: Vec<_> = by_id.into_iter().collect();
    by_id.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));

    let knots = by_id.iter_mut().map(|(_, rows)| knots(rows)).collect::<Result<Vec<_>, _>>()?;
    let seconds: f64 = knots.iter().map(|knots| knots[knots.len() - 1].0 - knots[0].0).sum();
    if seconds / TICK > MAX_TICKS {
        let most = (MAX_TICKS * TICK).round();
        return Err(format!(
            "the tracks last {seconds:.0} s together, and the limit is {most}. Is `t` in seconds?"
        ));
    }
    let first = knots.iter().map(|knots| knots[0].0).fold(f64::INFINITY, f64::min);
    Ok(knots
        .iter()
        .map(|knots| Track { start: knots[0].0 - first, poses: resample(knots) })
        .collect())
}

/// One id's places in the order of time. A row that is repeated exactly counts once.
fn knots(rows: &mut Vec<table::Row>) -> Result<Vec<(f64, DVec3)>, String> {
    rows.sort_by(|a, b| a.time.total_cmp(&b.time));
    rows.dedup_by(|a, b| (a.time, a.position) == (b.time, b.position));
    if let Some([a, b]) = rows.windows(2).find(|pair| pair[1].time - pair[0].time < 1e-6) {
        return Err(format!(
            "lines {} and {} put id {:?} in two places at t = {}",
            a.line, b.line, a.id, a.time
        ));
    }
    if let [only] = &rows[..] {
        return Err(format!(
            "line {}: id {:?} has only this row, and a track needs two",
            only.line, only.id
        ));
    }
    Ok(rows.iter().map(|row| (row.time, row.position)).collect())
}

/// Velocity and turn rate come from past positions only, as they would in a game.
fn resample(knots: &[(f64, DVec3)]) -> Vec<Pose> {
    let (spline, start) = (Spline::through(knots), knots[0].0);
    let ticks = ((knots[knots.len() - 1].0 - start) / TICK + 1e-6) as usize;
    let mut poses = vec![Pose { position: knots[0].1, ..Pose::default() }];
    for tick in 1..=ticks {
        let (last, position) = (poses[tick - 1], spline.at(start + tick as f64 * TICK));
        let velocity = (position - last.position) / TICK;
        let (before, after) = (last.velocity.truncate(), velocity.truncate());
        let turned = if before.length().min(after.length()) > STANDING {
            before.angle_to(after)
        } else {
            0.0
        };
        poses.push(Pose {
            position,
            velocity,
            heading: last.heading + turned,
            turn_rate: turned / TICK,
            ..last
        });
    }
    poses
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "t,id,x,y\n0,a,0,1.5\n0.5,a,1,1.5\n1,a,2,1.5\n0.5,b,-7.25,0\n1,b,-7.25,3\n";

    #[test]
    fn tracks_are_resampled_with_velocities_from_the_past() {
        let [a, b] = &tracks(CLEAN.as_bytes()).unwrap()[..] else { panic!("two tracks") };
        assert_eq!((a.start, a.poses.len(), b.start, b.poses.len()), (0.0, 61, 0.5, 31));
        assert_eq!(a.poses[0].velocity, DVec3::ZERO);
        assert!(a.poses[15].position.abs_diff_eq(DVec3::new(0.5, 1.5, 0.0), 1e-9));
        assert!(b.poses[9].velocity.abs_diff_eq(DVec3::Y * 6.0, 1e-9));
    }

    #[test]
    fn a_file_as_a_spreadsheet_saves_it_reads_like_a_clean_one() {
        let utf16 = |text: &str| {
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()
        };
        let files = [
            CLEAN.replace(',', ";").replace('.', ",").into_bytes(),
            format!("\u{feff}Match 7, second half,,,\r\n,,,\r\n{},,,\r\n", CLEAN.replace('\n', "\r\n\r\n")).into_bytes(),
            format!("sep=|\r{}", CLEAN.replace(',', " | ").replace('\n', "\r")).into_bytes(),
            utf16(&CLEAN.replace(',', "\t")),
            b"Y (m),note,X [m],ID,Time\n3,\xe9,\"-7,25\",b,1\n0,,\"-7,25\",b,\"0,5\"\n\"1,5\",,0,a,0\n\"1,5\",,1,a,\"0,5\"\n\"1,5\",,2,a,1\n".to_vec(),
        ];
        for file in files {
            assert_eq!(
                tracks(&file),
                tracks(CLEAN.as_bytes()),
                "{}",
                String::from_utf8_lossy(&file)
            );
        }
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        for (file, message) in [
            ("", "empty"),
            ("t,id,x\n0,a,1\n", "no `y` column"),
            ("t,id,x,y\n", "no rows"),
            ("t,id,x,y\n0,a,1,2\n1,a,oops,2\n", "line 3: x is \"oops\""),
            ("t,id,x,y\n0,a,1,2\n1,a,NaN,2\n", "line 3: x"),
            ("t,id,x,y\n# a note, skipped\n#N/A,a,1,2\n", "line 3: t"),
            ("t,id,x,y\n0,a,1,2\n1,a,2\n", "line 3: y is empty"),
            ("t,id,x,y\n0,a,1,5,2,5\n", "line 2 has 6 cells"),
            ("t;id;x;y\n0.5;a;1,234;2\n", "both"),
            ("t,id,x,y\n0,a,1,2\n0,a,5,2\n", "lines 2 and 3"),
            ("t,id,x,y\n0,a,1,2\n600000,a,5,2\n", "seconds?"),
            ("t (ms),id,x,y\n0,a,1,2\n50,a,5,2\n", "must be in seconds"),
        ] {
            let error = tracks(file.as_bytes()).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }
}
