//! Recorded movement: a CSV file of `t,id,x,y[,z]`, in seconds and metres.

mod origin;
mod table;
mod track;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use self::table::Row;
pub(crate) use self::track::{Poses, Track};
use crate::Error;

const MAX_BYTES: u64 = 512 << 20;
/// Rows that are further apart on average, in seconds, suggest that `t` is in a smaller unit.
const MAX_STEP: f64 = 5.0;
/// Such tracks are refused if they last longer than this together, in seconds.
const MAX_SPARSE: f64 = 24.0 * 3600.0;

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
        let bytes = read(path).map_err(|error| fail(error.to_string()))?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self { name, tracks: tracks(bytes).map_err(fail)? })
    }
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    // A pipe's size is known only by reading it.
    let size = file.metadata()?.len();
    if size > MAX_BYTES || file.take(MAX_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_BYTES {
        let why = format!("a trace may take at most {} MiB: cut out a part", MAX_BYTES >> 20);
        return Err(std::io::Error::other(why));
    }
    Ok(bytes)
}

fn tracks(bytes: Vec<u8>) -> Result<Vec<Track>, String> {
    let mut by_id: Vec<_> = table::read(bytes)?.into_iter().collect();
    // Shorter first, so that whole numbers sort by value.
    by_id.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
    let tracks = by_id.into_iter().map(|(id, rows)| in_order(&id, rows));
    let tracks = tracks.collect::<Result<Vec<_>, _>>()?;
    check_pace(&tracks)?;

    let first = tracks.iter().map(|rows| rows[0].time).fold(f64::INFINITY, f64::min);
    let starts: Vec<_> = tracks.iter().map(|rows| rows[0].position).collect();
    let track = |(rows, origin): (Vec<Row>, _)| {
        let knots = rows.iter().map(|row| (row.time, origin::relative(row.position, origin)));
        Track::new(knots.collect(), first, origin)
    };
    Ok(tracks.into_iter().zip(origin::choose(&starts)).map(track).collect())
}

/// One id's rows in the order of time. A row that is repeated exactly counts once.
fn in_order(id: &str, mut rows: Vec<Row>) -> Result<Vec<Row>, String> {
    rows.sort_by(|a, b| a.time.total_cmp(&b.time));
    rows.dedup_by(|a, b| (a.time, a.position) == (b.time, b.position));
    if let Some([a, b]) = rows.windows(2).find(|pair| pair[1].time - pair[0].time < 1e-6) {
        return Err(format!(
            "lines {} and {} put id {id:?} in two places at t = {}",
            a.line, b.line, a.time
        ));
    }
    if let [only] = &rows[..] {
        return Err(format!(
            "line {}: id {id:?} has only this row, and a track needs two",
            only.line
        ));
    }
    Ok(rows)
}

/// Milliseconds that are read as seconds make a trace in which nothing seems to move.
fn check_pace(tracks: &[Vec<Row>]) -> Result<(), String> {
    let seconds: f64 = tracks.iter().map(|rows| rows[rows.len() - 1].time - rows[0].time).sum();
    let step = seconds / tracks.iter().map(|rows| rows.len() - 1).sum::<usize>() as f64;
    if step > MAX_STEP {
        let doubt = format!("a track's rows are {step:.0} s apart on average. Is `t` in seconds?");
        if seconds > MAX_SPARSE {
            return Err(doubt);
        }
        tracing::warn!("{doubt}");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use glam::DVec3;

    use super::*;

    const CLEAN: &str = "t,id,x,y\n0,a,0,1.5\n0.5,a,1,1.5\n1,a,2,1.5\n0.5,b,-7.25,0\n1,b,-7.25,3\n";

    #[test]
    fn tracks_are_resampled_with_velocities_from_the_past() {
        let [a, b] = &tracks(CLEAN.into()).unwrap()[..] else { panic!("two tracks") };
        assert_eq!((a.start, b.start), (0.0, 0.5));
        let [a, b] = [a, b].map(|track| track.poses().collect::<Vec<_>>());
        assert_eq!((a.len(), b.len(), a[0].velocity), (61, 31, DVec3::ZERO));
        assert!(a[15].position.abs_diff_eq(DVec3::new(0.5, 1.5, 0.0), 1e-9));
        assert!(b[9].velocity.abs_diff_eq(DVec3::Y * 6.0, 1e-9));
    }

    /// Commit 71f53d1 reads this file so. Never edit it.
    #[test]
    fn a_released_trace_opens_whole() {
        let file = include_bytes!("../../tests/released/trace.csv");
        let ends = |track: &Track| {
            let poses: Vec<_> = track.poses().collect();
            let [first, last] = [0, poses.len() - 1].map(|at| poses[at].position.as_vec3().into());
            (track.start, first, last)
        };
        let found: Vec<_> = tracks(file.into()).unwrap().iter().map(ends).collect();
        assert_eq!(
            found,
            [(2.5, [-4.0, 0.0, 0.0], [-4.0, 3.0, 0.0]), (0.0, [0.5, 1.0, 0.0], [3.5, 1.0, 0.25])]
        );
    }

    #[test]
    fn map_coordinates_come_near_zero_and_neighbours_stay_neighbours() {
        let places = [("a", 5_412_345.67), ("b", 5_412_545.67), ("c", 5_412_346.1), ("d", 3.0)];
        let rows = places.map(|(id, y)| format!("0,{id},-431003.3,{y}\n1,{id},-431001,{y}\n"));
        let tracks = tracks(format!("t,id,x,y\n{}", rows.concat()).into()).unwrap();
        let starts: Vec<_> =
            tracks.iter().map(|track| track.poses().next().unwrap().position).collect();
        assert_eq!(starts, [-54.33, 145.67, -53.9, 3.0].map(|y| DVec3::new(-3.3, y, 0.0)));
    }

    #[test]
    fn a_whole_match_is_read() {
        let row = |index| format!("{},{},{},0\n", index / 22 * 4, index % 22, index % 7);
        let rows: String = (0..22 * 1351).map(row).collect();
        let tracks = tracks(format!("t,id,x,y\n{rows}").into()).unwrap();
        assert_eq!((tracks.len(), tracks[21].end()), (22, 90.0 * 60.0));
    }

    #[test]
    fn a_file_that_is_too_large_is_refused_unread() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().set_len(MAX_BYTES + 1).unwrap();
        assert!(Trace::load(file.path()).unwrap_err().to_string().contains("512 MiB"));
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
            CLEAN.repeat(2).into_bytes(),
            utf16(&CLEAN.replace(',', "\t")),
            b"Y (m),note,X [m],ID,Time\n3,\xe9,\"-7,25\",b,1\n0,,\"-7,25\",b,\"0,5\"\n\"1,5\",,0,a,0\n\"1,5\",,1,a,\"0,5\"\n\"1,5\",,2,a,1\n".to_vec(),
        ];
        for file in files {
            assert_eq!(
                tracks(file.clone()),
                tracks(CLEAN.into()),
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
            ("t,id,x,y,z\n0,a,1,2,\n1,a,2,2\n0,b,1,2,3\n1,b,2,2,\n", "line 5: z is empty"),
            ("t,id,x,y\n0,a,1,5,2,5\n", "line 2 has 6 cells"),
            ("t;id;x;y\n0.5;a;1,234;2\n", "both"),
            ("t,id,x,y\n0,a,1,2\n0,a,5,2\n", "lines 2 and 3"),
            ("t,id,x,y\n0,a,1,2\n600000,a,5,2\n", "seconds?"),
            ("t (ms),id,x,y\n0,a,1,2\n50,a,5,2\n", "must be in seconds"),
            ("t,id,x,y\n1800000000000,a,1,2\n", "too large to be seconds"),
            (&",".repeat(100_001), "line 1 is longer"),
        ] {
            let error = tracks(file.into()).unwrap_err();
            assert!(error.contains(message), "{error}");
        }
    }
}
