//! The rows of a trace, from a table as people save it.

use csv::StringRecord;
use glam::DVec3;
use panzer::internal::schema::decode_text;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How far down the header may be.
const MAX_TITLE_ROWS: usize = 50;
const MAX_MAGNITUDE: f64 = 1e10;
/// Each column's names. `z` is optional.
const COLUMNS: [&[&str]; 5] =
    [&["t", "time", "seconds"], &["id", "player", "track"], &["x"], &["y"], &["z"]];
const SECONDS: [&str; 5] = ["", "s", "sec", "secs", "seconds"];
const METRES: [&str; 6] = ["", "m", "metre", "metres", "meter", "meters"];

#[derive(Debug)]
pub(super) struct Row {
    pub line: u64,
    pub id: String,
    pub time: f64,
    pub position: DVec3,
}

/// Where a header was found, and which of its cells is each of [`COLUMNS`].
struct Header {
    delimiter: u8,
    cells: StringRecord,
    columns: [Option<usize>; 5],
}

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Row>, String> {
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err("this is a workbook or an archive: save the sheet as CSV".into());
    }
    let text = decode_text(bytes).replace("\r\n", "\n").replace('\r', "\n").replace('\x1a', "");
    let header = find_header(&text)?;
    let mut numbers = Numbers::default();
    let body = records(&text, header.delimiter).filter(|cells| line(cells) > line(&header.cells));
    // A header comes again where two files were joined.
    let body = body.filter(|cells| !is_comment(cells) && columns(cells) != header.columns);
    let rows =
        body.map(|cells| read_row(&cells, &header, &mut numbers)).collect::<Result<Vec<_>, _>>()?;
    if rows.is_empty() { Err("there are no rows below the header".into()) } else { Ok(rows) }
}

/// The rows that are not empty.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    // Reading flexibly from valid text has no way to fail.
    let records = builder.from_reader(text.as_bytes()).into_records().flatten();
    records.filter(|cells| cells.iter().any(|cell| !cell.is_empty()))
}

/// A spreadsheet's errors, such as `#N/A`, start like a comment but have data beside them.
fn is_comment(cells: &StringRecord) -> bool {
    cells[0].starts_with("# ")
        || (cells[0].starts_with('#') && cells.iter().skip(1).all(str::is_empty))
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
            return Err(format!("column {:?} must be in {wanted}", &header.cells[column]));
        }
    }
    Ok(header)
}

fn read_row(cells: &StringRecord, header: &Header, numbers: &mut Numbers) -> Result<Row, String> {
    let (line, width) = (line(cells), header.cells.len());
    if cells.iter().skip(width).any(|cell| !cell.is_empty()) {
        let count = cells.len();
        return Err(format!(
            "line {line} has {count} cells but the header has {width}: \
             with decimal commas, separate the cells with semicolons"
        ));
    }
    let cell = |index: usize| {
        let text = header.columns[index].map_or("0", |column| cells.get(column).unwrap_or(""));
        let text = text.trim_start_matches(['=', '\'']).trim_matches('"');
        if text.is_empty() {
            Err(format!("line {line}: {} is empty", COLUMNS[index][0]))
        } else {
            Ok(text)
        }
    };
    let mut number = |index: usize| numbers.parse(cell(index)?, line, COLUMNS[index][0]);
    let (time, position) = (number(0)?, DVec3::new(number(2)?, number(3)?, number(4)?));
    // A spreadsheet may write 7 as 7.0 or 007.
    let id = cell(1)?;
    let whole =
        id.replace(',', ".").parse::<f64>().ok().filter(|id| id.fract() == 0.0 && id.abs() < 1e15);
    Ok(Row { line, id: whole.map_or(id.to_owned(), |id| id.to_string()), time, position })
}

/// Reads numbers with either decimal mark, so long as the file keeps to one.
#[derive(Default)]
struct Numbers {
    /// The first line with a point, and the first with a comma.
    marks: [Option<u64>; 2],
}

impl Numbers {
    fn parse(&mut self, text: &str, line: u64, column: &str) -> Result<f64, String> {
        let value = text.replace(',', ".").replace('−', "-").parse::<f64>().ok();
        let value = value.filter(|value| value.abs() <= MAX_MAGNITUDE);
        let value = value.ok_or_else(|| {
            format!("line {line}: {column} is {text:?}, which is not a plain number")
        })?;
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
