//! A browser's request for a session.

use panzer::internal::transport::{Origins, Request};

pub fn seeds() -> Vec<Vec<u8>> {
    ["https://game.example", "http://localhost:8000", "null"].map(Request::sample).into()
}

pub fn run(input: &[u8]) {
    let origins =
        Origins::read("https://an-origin-that-no-input-has.example").expect("it is an origin");
    assert_ne!(Request::read(input, &origins), Request::Play, "a foreign page was let in");
    Origins::read(&String::from_utf8_lossy(input)).ok();
}
