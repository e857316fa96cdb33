#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| (panzer_fuzz::WEBSOCKET.run)(input));
