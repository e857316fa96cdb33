//! The monitor of `panzer serve`. Its page is tested in `browser/`.

use crate::harness::{Running, get, run, serve};

#[test]
fn two_servers_each_get_a_monitor_without_asking() {
    let start = || Running::start(serve("").env_remove("PANZER_MONITOR"));
    let mut servers = [start(), start()];
    let monitors = servers.each_mut().map(Running::monitor);
    assert_ne!(monitors[0], monitors[1]);
    for monitor in monitors {
        assert!(monitor.starts_with("127.0.0.1:"));
        assert!(get(&monitor, "/metrics").contains("\npanzer_clients 0"));
        assert!(get(&monitor, "/healthz").starts_with("HTTP/1.1 200"));
    }
}

#[test]
fn off_means_no_monitor() {
    let ended = run(&mut serve("--monitor off --duration 0"));
    assert!(ended.stderr.contains("listening") && !ended.stderr.contains("monitor"), "{ended:?}");
}
