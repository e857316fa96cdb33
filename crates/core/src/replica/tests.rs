//! One runner's replica, fed samples by hand and drawn at 100 frames a second.

use super::*;
use crate::testing::{AMMO, MOTION, RUNNER, catalog, runner};
use crate::wire::catalog::Catalog;
use crate::wire::payload;

const FRAME: Seconds = 0.01;
const FADE: f64 = 0.8;
const LAG: Seconds = 0.2;

struct Viewer {
    catalog: Catalog,
    replica: Replica,
    style: Style,
    now: Seconds,
}

impl Viewer {
    fn new(style: Style) -> Self {
        let catalog = catalog();
        Self { replica: Replica::new(catalog.def(RUNNER), &runner(&[])), catalog, style, now: 0.0 }
    }

    fn receive(
        &mut self,
        group: usize,
        time: Seconds,
        record: &[u8],
        header: MotionHeader,
    ) -> bool {
        let payload = &payload::encode(self.catalog.def(RUNNER), group, record, header);
        let screen = Screen { style: self.style, shown: self.now };
        self.replica.apply(
            self.catalog.def(RUNNER),
            Received { group, time, payload, record },
            screen,
        )
    }

    fn receive_motion(&mut self, time: Seconds, x: f64, vx: f64) -> bool {
        self.receive(MOTION, time, &runner(&[("x", x), ("vx", vx)]), MotionHeader::default())
    }

    /// Draws each frame up to `end`, and returns where the runner was in them.
    fn draw_until(&mut self, end: Seconds) -> Vec<f64> {
        let mut path = Vec::new();
        while self.now < end - FRAME / 2.0 {
            self.now += FRAME;
            let frame = Frame { time: self.now, elapsed: FRAME, fade: FADE };
            self.replica.draw(self.catalog.def(RUNNER), MOTION, self.style, frame);
            path.push(self.drawn("x"));
        }
        path
    }

    fn drawn(&self, path: &str) -> f64 {
        self.catalog
            .def(RUNNER)
            .leaves
            .iter()
            .find(|leaf| leaf.path == path)
            .unwrap()
            .number(&self.replica.drawn)
    }
}

#[track_caller]
fn assert_near(value: f64, expected: f64) {
    assert!((value - expected).abs() < 1e-4, "{value} is not {expected}");
}

#[test]
fn extrapolation_makes_up_for_a_samples_delay() {
    let mut viewer = Viewer::new(Style::Extrapolated);
    viewer.now = 0.3;
    viewer.receive_motion(0.1, 5.0, 2.0);
    viewer.draw_until(1.1);
    assert_near(viewer.drawn("x"), 7.0);
}

#[test]
fn a_correction_fades_in_and_ends_exact() {
    let mut viewer = Viewer::new(Style::Extrapolated);
    viewer.receive_motion(0.0, 0.0, 5.0);
    viewer.draw_until(1.0);
    viewer.receive_motion(0.8, 4.0, 0.0);
    let path = viewer.draw_until(2.0);
    assert_near(path[0], 4.0 + FADE);
    assert!(path.is_sorted_by(|earlier, later| earlier >= later));
    assert_eq!((viewer.drawn("x"), viewer.replica.is_still()), (4.0, true));
}

#[test]
fn a_teleport_snaps_in_every_style() {
    for style in [Style::Extrapolated, Style::Interpolated { lag: LAG }, Style::Classic] {
        let mut viewer = Viewer::new(style);
        viewer.receive_motion(0.0, 0.0, 5.0);
        viewer.draw_until(2.0);
        let header = MotionHeader::default().after_a_teleport();
        viewer.receive(MOTION, 2.0, &runner(&[("x", 100.0)]), header);
        assert_eq!(viewer.draw_until(2.02), [100.0; 2], "{style:?}");
    }
}

#[test]
fn interpolation_draws_the_past_and_so_never_overshoots_a_stop() {
    let mut viewer = Viewer::new(Style::Interpolated { lag: LAG });
    viewer.receive_motion(0.0, 0.0, 5.0);
    viewer.draw_until(2.1);
    assert_near(viewer.drawn("x"), 5.0 * (2.1 - LAG));
    viewer.receive_motion(2.0, 10.0, 0.0);
    assert!(viewer.draw_until(3.0).iter().all(|&x| x <= 10.0));
    assert_eq!(viewer.drawn("x"), 10.0);
}

#[test]
fn an_interpolated_entity_appears_at_the_present_and_eases_into_the_past() {
    let mut viewer = Viewer::new(Style::Interpolated { lag: LAG });
    viewer.receive_motion(0.0, 0.0, 1.0);
    viewer.draw_until(1.0);
    assert_near(viewer.drawn("x"), EASE);
}

#[test]
fn a_repeated_sample_changes_nothing() {
    let mut viewer = Viewer::new(Style::Extrapolated);
    assert!(viewer.receive_motion(0.0, 0.0, 5.0));
    viewer.draw_until(1.0);
    assert!(!viewer.receive_motion(0.0, 0.0, 5.0));
    assert_near(viewer.drawn("x"), 5.0);
}

#[test]
fn a_group_that_does_not_move_shows_at_once_and_leaves_the_others() {
    let mut viewer = Viewer::new(Style::Extrapolated);
    viewer.receive(AMMO, 0.0, &runner(&[("ammo", 3.0), ("x", 9.0)]), MotionHeader::default());
    assert_eq!((viewer.drawn("ammo"), viewer.drawn("x")), (3.0, 0.0));
}

proptest::proptest! {
    #[test]
    fn whatever_came_before_it_comes_to_rest_on_the_last_sample(
        samples in proptest::collection::vec((0.0..0.5, -50.0..50.0, -10.0..10.0), 0..20),
        style in proptest::sample::select(&[Style::Extrapolated, Style::Interpolated { lag: LAG }]),
    ) {
        let mut viewer = Viewer::new(style);
        for (delay, x, vx) in samples {
            viewer.draw_until(viewer.now + 0.05);
            viewer.receive_motion(viewer.now - delay, x, vx);
        }
        viewer.receive_motion(viewer.now + FRAME, 7.0, 0.0);
        viewer.draw_until(viewer.now + 2.0);
        assert_eq!((viewer.drawn("x"), viewer.replica.is_still()), (7.0, true));
    }
}
