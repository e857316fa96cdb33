//! The rows of a trace, from a table as people save it.

use std::borrow::Cow;
use std::collections::HashMap;

use csv::StringRecord;
use glam::DVec3;
use panzer::internal::schema::decode_text;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How far down the header may be.
const MAX_TITLE_ROWS: usize = 50;
const MAX_ROWS: usize = 10_000_000;
const MAX_IDS: usize = 100_000;
const MAX_LINE_BYTES: usize = 100_000;
const MAX_MAGNITUDE: f64 = 1e10;
/// Each column's names. `z` is optional.
const COLUMNS: [&[&str]; 5] =
    [&["t", "time", "seconds"], &["id", "player", "track"], &["x"], &["y"], &["z"]];
const SECONDS: [&str; 5] = ["", "s", "sec", "secs", "seconds"];
const METRES: [&str; 6] = ["", "m", "metre", "metres", "meter", "meters"];

#[derive(Debug)]
pub(super) struct Row {
    pub line: u64,
    pub time: f64,
    pub position: DVec3,
    /// If not, its `z` is 0.
    has_z: bool,
}

/// Where a header was found, and which of its cells is each of [`COLUMNS`].
struct Header {
    delimiter: u8,
    cells: StringRecord,
    columns: [Option<usize>; 5],
}

/// The rows of each id.
pub(super) fn read(bytes: Vec<u8>) -> Result<HashMap<String, Vec<Row>>, String> {
    let text = text(bytes)?;
    let header = find_header(&text)?;
    let (mut by_id, mut numbers) = (HashMap::<_, Vec<_>>::new(), Numbers::default());
    let body = records(&text, header.delimiter).filter(|cells| line(cells) > line(&header.cells));
    for (count, cells) in body.filter(|cells| !is_comment(cells)).enumerate() {
        match read_row(&cells, &header, &mut numbers) {
            Ok((id, row)) => by_id.entry(id).or_default().push(row),
            // A header comes again where two files were joined.
            Err(_) if columns(&cells) == header.columns => {}
            Err(why) => return Err(why),
        }
        if count == MAX_ROWS || by_id.len() > MAX_IDS {
            return Err(format!(
                "line {}: a trace may have at most {MAX_ROWS} rows and {MAX_IDS} ids",
                line(&cells)
            ));
        }
    }
    // A track may be flat, but one that lacks only some heights would seem to fall.
    let tracks_with_z = by_id.values().filter(|rows| rows.iter().any(|row| row.has_z));
    if let Some(line) = tracks_with_z.flatten().filter(|row| !row.has_z).map(|row| row.line).min() {
        return Err(format!("line {line}: z is empty, though other rows of its id have one"));
    }
    if by_id.is_empty() { Err("there are no rows below the header".into()) } else { Ok(by_id) }
}

/// Each copy is dropped as soon as the next is made, since a trace can be large.
fn text(bytes: Vec<u8>) -> Result<String, String> {
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err("this is a workbook or an archive: save the sheet as CSV".into());
    }
    let mut text = decode_text(&bytes);
    drop(bytes);
    for (from, to) in [("\r\n", "\n"), ("\r", "\n"), ("\x1a", "")] {
        if text.contains(from) {
            text = text.replace(from, to);
        }
    }
    match text.lines().position(|line| line.len() > MAX_LINE_BYTES) {
        Some(index) => Err(format!("line {} is longer than {MAX_LINE_BYTES} bytes", index + 1)),
        None => Ok(text),
    }
}

/// The rows that are not empty. Their cells are trimmed where they are used, which is quicker.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    // Reading flexibly from valid text has no way to fail.
    let records = builder.from_reader(text.as_bytes()).into_records().flatten();
    records.filter(|cells| !cells.iter().all(is_blank))
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// A spreadsheet's errors, such as `#N/A`, start like a comment but have data beside them.
fn is_comment(cells: &StringRecord) -> bool {
    let first = cells[0].trim();
    first.starts_with("# ") || (first.starts_with('#') && cells.iter().skip(1).all(is_blank))
}

fn line(cells: &StringRecord) -> u64 {
    cells.position().map_or(0, csv::Position::line)
}

/// A heading such as `X (m)`, as its name and its unit.
fn heading(cell: &str) -> (String, String) {
    let cell = cell.to_lowercase();
    let (name, unit) = cell.split_once(['(', '[']).unwrap_or((&cell, ""));
    let bare = |text: &str| text.trim_matches(|c: char| !c.is_alphanumeric()).to_owned();
    (bare(name), bare(unit))
}

fn columns(cells: &StringRecord) -> [Option<usize>; 5] {
    COLUMNS.map(|names| {
        names.iter().find_map(|&name| cells.iter().position(|cell| heading(cell).0 == name))
    })
}

fn find_header(text: &str) -> Result<Header, String> {
    let candidates = DELIMITERS.into_iter().flat_map(|delimiter| {
        let top = records(text, delimiter).take(MAX_TITLE_ROWS);
        top.map(move |cells| Header { delimiter, columns: columns(&cells), cells })
    });
    let missing =
        |header: &Header| header.columns[..4].iter().filter(|column| column.is_none()).count();
    let header = candidates.min_by_key(missing).ok_or("the file is empty")?;

    for (index, (column, name)) in
        header.columns.iter().zip(COLUMNS.map(|names| names[0])).enumerate()
    {
        let Some(column) = *column else {
            if name == "z" {
                continue;
            }
            return Err(format!(
                "there is no `{name}` column: a header row must name t, id, x and y"
            ));
        };
        let (found, unit) = heading(&header.cells[column]);
        if header.cells.iter().filter(|cell| heading(cell).0 == found).count() > 1 {
            return Err(format!("line {} has two columns called `{found}`", line(&header.cells)));
        }
        let (units, wanted) =
            if index == 0 { (&SECONDS[..], "seconds") } else { (&METRES[..], "metres") };
        if name != "id" && !units.contains(&unit.as_str()) {
            return Err(format!("column {:?} must be in {wanted}", header.cells[column].trim()));
        }
    }
    Ok(header)
}

/// A row, and its id.
fn read_row(
    cells: &StringRecord,
    header: &Header,
    numbers: &mut Numbers,
) -> Result<(String, Row), String> {
    let (line, width) = (line(cells), header.cells.len());
    if !cells.iter().skip(width).all(is_blank) {
        let count = cells.len();
        return Err(format!(
            "line {line} has {count} cells but the header has {width}: \
             with decimal commas, separate the cells with semicolons"
        ));
    }
    let cell = |index: usize| {
        let text = header.columns[index].map_or("0", |column| cells.get(column).unwrap_or(""));
        let text = text.trim().trim_start_matches(['=', '\'']).trim_matches('"');
        if text.is_empty() {
            Err(format!("line {line}: {} is empty", COLUMNS[index][0]))
        } else {
            Ok(text)
        }
    };
    let mut number = |index: usize| numbers.parse(cell(index)?, line, COLUMNS[index][0]);
    let (time, x, y, has_z) = (number(0)?, number(2)?, number(3)?, cell(4).is_ok());
    let position = DVec3::new(x, y, if has_z { number(4)? } else { 0.0 });
    // A spreadsheet may write 7 as 7.0 or 007.
    let id = cell(1)?;
    let whole = parse(id).filter(|id| id.fract() == 0.0 && id.abs() < 1e15);
    let id = whole.map_or_else(|| id.to_owned(), |id| (id as i64).to_string());
    Ok((id, Row { line, time, position, has_z }))
}

/// A number with either decimal mark and either minus sign.
fn parse(text: &str) -> Option<f64> {
    let plain: Cow<_> = match text.contains([',', '−']) {
        true => text.replace(',', ".").replace('−', "-").into(),
        false => text.into(),
    };
    plain.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Reads numbers with either decimal mark, so long as the file keeps to one.
#[derive(Default)]
struct Numbers {
    /// The first line with a point, and the first with a comma.
    marks: [Option<u64>; 2],
}

impl Numbers {
    fn parse(&mut self, text: &str, line: u64, column: &str) -> Result<f64, String> {
        let fault = |why: &str| format!("line {line}: {column} is {text:?}, which is {why}");
        let value = parse(text).ok_or_else(|| fault("not a plain number"))?;
        if value.abs() > MAX_MAGNITUDE {
            let unit = if column == "t" { "seconds" } else { "metres" };
            return Err(fault(&format!("too large to be {unit}")));
        }
        for (seen, mark) in self.marks.iter_mut().zip(['.', ',']) {
            *seen = seen.or(text.contains(mark).then_some(line));
        }
        match self.marks {
            [Some(point), Some(comma)] => Err(format!(
                "numbers have both points (line {point}) and commas (line {comma}): \
                 save the file without thousands separators"
            )),
            _ => Ok(value),
        }
    }
}
