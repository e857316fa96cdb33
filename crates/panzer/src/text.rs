//! Making any bytes safe to show.

/// Valid UTF-8 of at most `most_bytes`, from a text field or anything else that a player wrote.
///
/// What is not UTF-8, and any NUL, becomes U+FFFD. It is cut between characters.
///
/// ```
/// assert_eq!(panzer::text("Zoë".as_bytes(), 3), "Zo");
/// assert_eq!(panzer::text(b"a\xff\0b", usize::MAX), "a\u{fffd}\u{fffd}b");
/// ```
pub fn text(bytes: &[u8], most_bytes: usize) -> String {
    let mut text = String::from_utf8_lossy(bytes).replace('\0', "\u{fffd}");
    text.truncate(text.floor_char_boundary(most_bytes));
    text
}
