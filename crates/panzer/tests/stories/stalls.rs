//! Any stall that is shorter than the timeout is survived, at either end and at any stage.

use panzer::Status;

use crate::harness::*;

/// Runs for this long without the server, or else without player 0.
pub fn stall(stage: &mut Stage, of_server: bool, seconds: f64) {
    let end = stage.now() + seconds;
    while let Some(turn) = stage.next_turn(end) {
        if turn != if of_server { Turn::Server } else { Turn::Player(0) } {
            stage.play(turn);
        }
    }
}

#[test]
fn a_stall_at_any_frame_of_the_join_does_not_lose_it() {
    for (of_server, seconds, timeout) in
        [(false, 4.0, 10), (false, 9.0, 10), (false, 50.0, 60), (true, 8.0, 10), (true, 50.0, 60)]
    {
        for frames in 0..10 {
            let timeout = Duration::from_secs(timeout);
            let mut stage = stage(config().timeout(timeout), 0, BROADBAND);
            stage.tick = Duration::from_millis(8);
            stage.add(BROADBAND, ClientConfig::default().timeout(timeout)).unwrap();
            stage.run(f64::from(frames) / 60.0);
            stall(&mut stage, of_server, seconds);
            stage.run(3.0);
            let outcome = (stage.client(0).status(), stage.server.stats().joins);
            assert_eq!(
                outcome,
                (Status::Joined, 1),
                "{seconds} s after {frames} frames, {of_server}"
            );
        }
    }
}

#[test]
fn screens_are_right_within_a_second_of_a_stall_whether_or_not_the_clock_slept() {
    let cases = [(0.2, 10), (0.8, 10), (1.7, 10), (5.0, 10), (9.0, 10), (40.0, 60), (60.0, 600)];
    for ((seconds, timeout), way) in
        cases.into_iter().flat_map(|case| (0..4).map(move |way| (case, way)))
    {
        let (of_server, clock_sleeps, timeout) =
            (way & 1 == 1, way & 2 == 2, Duration::from_secs(timeout));
        let mut stage = stage(config().timeout(timeout), 0, BROADBAND);
        stage.tick = Duration::from_millis(8);
        let ids = [0, 1].map(|player| {
            stage.join(BROADBAND, ClientConfig::default().timeout(timeout));
            stage.client(player).spawn(&Tank { vx: 5.0, ..Tank::default() }).unwrap()
        });
        stage.run(3.0);
        stall(&mut stage, of_server, seconds);
        if clock_sleeps {
            let line = if of_server { &stage.server_line } else { &stage.players[0].line };
            line.sleep_clock(Duration::from_secs_f64(seconds - 0.02));
        }
        stage.run(1.0);
        for (owner, id) in ids.into_iter().enumerate() {
            let [own, seen] =
                [owner, 1 - owner].map(|player| stage.sees::<Tank>(player, id).map(|it| it.x));
            let is_right = own.zip(seen).is_some_and(|(own, seen)| (own - seen).abs() < 0.3);
            assert!(is_right, "{own:?} is seen at {seen:?} after {seconds} s in way {way}");
        }
    }
}

#[test]
fn the_reason_after_too_long_a_stall_blames_the_end_that_stalled() {
    for (of_server, told_client, told_rules) in [
        (false, "the game did not update", "client was silent"),
        (true, "server was silent", "server did not update"),
    ] {
        let mut stage = stage(config(), 1, BROADBAND);
        stall(&mut stage, of_server, 30.0);
        stage.run(12.0);
        let Some(ServerEvent::Leaving { reason, .. }) =
            stage.events.iter().find(|it| matches!(it, ServerEvent::Leaving { .. }))
        else {
            panic!("it is still there")
        };
        let reasons = [stage.reason(0).unwrap().to_string(), reason.to_string()];
        assert!(reasons[0].contains(told_client) && reasons[1].contains(told_rules), "{reasons:?}");
    }
}
