//! Numbers as people read them.

/// `1 room`, `2 rooms`, `3 entities`.
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None => format!("{number} {noun}s"),
    }
}

/// `640 B`, `2.1 kB`, `13.0 MB`.
pub fn bytes(bytes: f64) -> String {
    bytesize::ByteSize(bytes.round() as u64).display().si().to_string()
}
