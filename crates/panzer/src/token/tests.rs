use serde_json::{Value, json};

use super::*;
use crate::ServerConfig;

const SECRET: &[u8] = b"0123456789abcdef0123456789abcdef";
const NOW: u64 = 1_800_000_000;
/// Signed with `SECRET` by the jsonwebtoken crate.
const FOREIGN: &str = "eyJ0eXAiOiJKV1QiLCJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhIiwiZXhwIjoxMDc5ODIxODcyNH0.EKxB4CWwzJrXrG8fqjcOvVkHdqc3SJHbzd53QVN7CWE";
/// By Python's `hmac`, with the base64 padded.
const PADDED: &str = "eyJhbGciOiAiSFMyNTYifQ==.eyJzdWIiOiJhIiwiZXhwIjo5OTk5OTk5OTk5fQ==.zJFdoVqdMlH4HDJyha0D8DhvNkmr2NwYkB-8EmZ5hMA=";

/// The player that a token names, or why it is refused.
fn admit(token: &str) -> Result<String, String> {
    authenticator(SECRET, None).unwrap()(token).map(|pass| pass.player.unwrap())
}

/// The same for good claims of which one is replaced.
fn judge(claim: &str, value: Value, audience: Option<&str>) -> Result<String, String> {
    let mut claims = json!({ "sub": "a", "exp": NOW + 60 });
    claims[claim] = value;
    let pass = claims::judge(claims.to_string().as_bytes(), audience, NOW as f64)?;
    Ok(pass.player.unwrap())
}

#[track_caller]
fn assert_refused(outcome: Result<String, String>, cause: &str) {
    assert!(outcome.as_ref().is_err_and(|reason| reason.contains(cause)), "{outcome:?}");
}

#[test]
fn an_issued_token_names_its_player_and_room_however_long_it_lasts() {
    for lifetime in [Duration::from_secs(600), Duration::from_secs(1 << 40), Duration::MAX] {
        let token = issue_token(SECRET, "alice", Some("duel"), lifetime).unwrap();
        let pass = authenticator(SECRET, None).unwrap()(&token).unwrap();
        assert_eq!((pass.player.as_deref(), pass.room.as_deref()), (Some("alice"), Some("duel")));
    }
}

#[test]
fn other_implementations_sign_alike() {
    assert_eq!(Key::new(SECRET).unwrap().sign(r#"{"sub":"a","exp":10798218724}"#), FOREIGN);
    assert_eq!((admit(FOREIGN), admit(PADDED)), (Ok("a".into()), Ok("a".into())));
}

#[test]
fn what_a_file_or_a_header_puts_around_a_token_is_ignored() {
    for wrapped in ["#\n", "\u{FEFF}# \r\n", "Bearer #"] {
        assert_eq!(admit(&wrapped.replace('#', FOREIGN)), Ok("a".into()));
    }
}

#[test]
fn a_token_that_is_changed_or_cut_anywhere_is_refused() {
    for at in 0..FOREIGN.len() {
        let other = if FOREIGN[at..].starts_with('A') { 'B' } else { 'A' };
        assert!(admit(&format!("{}{other}{}", &FOREIGN[..at], &FOREIGN[at + 1..])).is_err());
        assert!(admit(&FOREIGN[..at]).is_err());
    }
}

#[test]
fn a_bad_envelope_is_refused_with_its_fault() {
    let stranger = issue_token(&[7; 32], "a", None, Duration::MAX).unwrap();
    for (token, cause) in [
        (&*stranger, "not signed for"),
        ("\n", "needs a token"),
        ("open sesame", "not a JWT"),
        ("eyJhbGciOiJub25lIn0.e30.", "`none`, and must be HS256"),
        ("eyJhbGciOiJSUzI1NiJ9.e30.AAAA", "`RS256`"),
        ("eyJhbGciOiJIUzI1NiIsImNyaXQiOlsieCJdfQ.e30.AAAA", "`crit`"),
        (&Key::new(SECRET).unwrap().sign(r#"{"sub":"a","sub":"b"}"#), "each name once"),
    ] {
        assert_refused(admit(token), cause);
    }
}

#[test]
fn a_time_means_the_same_in_every_form() {
    let forms = |time: u64| {
        let scaled = [1, 1000, 1_000_000, 1_000_000_000].map(|scale| time * scale);
        let others = [json!(time as f64 + 0.25), json!(format!("{time}.25"))];
        scaled.into_iter().flat_map(|time| [json!(time), json!(time.to_string())]).chain(others)
    };
    for (past, future) in forms(NOW - 3).zip(forms(NOW + 3)) {
        assert!(judge("exp", future.clone(), None).and(judge("nbf", past.clone(), None)).is_ok());
        assert_refused(judge("exp", past, None), "expired");
        assert_refused(judge("nbf", future, None), "not valid yet");
    }
    for exp in [NOW - 2, LATEST_EXPIRY, i64::MAX as u64] {
        assert!(judge("exp", exp.into(), None).is_ok());
    }
    for exp in [json!("2031-01-01T00:00:00Z"), json!("inf"), json!("NaN"), json!(true)] {
        assert_refused(judge("exp", exp, None), "`exp` must be a number");
    }
    assert_refused(judge("exp", Value::Null, None), "no `exp`");
}

#[test]
fn a_numeric_player_keeps_every_digit() {
    assert_eq!(judge("sub", json!(76561198000000001u64), None), Ok("76561198000000001".into()));
    assert_eq!(judge("sub", json!(42.0), None), Ok("42".into()));
    for sub in [json!(7.6561198e16), json!(1.5), json!({ "id": 1 })] {
        assert_refused(judge("sub", sub, None), "`sub` must be text");
    }
    assert_refused(judge("sub", Value::Null, None), "no `sub`");
}

#[test]
fn a_token_and_its_server_must_agree_on_the_audience() {
    for aud in [json!("game"), json!(["shop", "game"])] {
        assert!(judge("aud", aud.clone(), Some("game")).is_ok());
        assert_refused(judge("aud", aud.clone(), Some("gam")), "another service");
        assert_refused(judge("aud", aud, None), "`token_audience`");
    }
    for aud in [Value::Null, json!(""), json!([])] {
        assert!(judge("aud", aud.clone(), None).is_ok());
        assert_refused(judge("aud", aud, Some("game")), "no `aud`");
    }
}

#[test]
fn settings_that_cannot_protect_are_refused() {
    let refusal = |config: ServerConfig| {
        config.checked(&crate::Schema::tanks()).err().map(|error| error.to_string())
    };
    let game = || ServerConfig::default().token_audience("game");
    assert_eq!(refusal(game().token_secret(SECRET)), None);
    for (config, cause) in [
        (game(), "needs a token secret"),
        (game().password("sesame"), "needs a token secret"),
        (game().token_secret("short"), "32 bytes"),
        (game().token_secret(SECRET).token_audience(""), "audience's length"),
    ] {
        assert!(refusal(config).unwrap().contains(cause), "{cause}");
    }
}

#[test]
fn a_token_too_long_to_present_is_not_issued() {
    let issue = |length| issue_token(SECRET, &"a".repeat(length), None, Duration::MAX);
    assert!(issue(2900).unwrap().len() <= MAX_CREDENTIAL);
    assert!(issue(3000).unwrap_err().to_string().contains("the limit is 4096"));
}
