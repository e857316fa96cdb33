//! The monitor of `panzer serve`, and its page in a real browser.

use std::process::Command;

use panzer::{ClientConfig, Schema};

use crate::harness::{Running, eventually, get, join, panzer, run, serve};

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

/// The page once its scripts have run, and what they wrote to the console.
fn render(url: &str) -> (String, String) {
    let profile = tempfile::tempdir().unwrap();
    let mut chromium = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
                 --disable-background-networking --disable-component-update \
                 --enable-logging=stderr --window-size=1280,800 --virtual-time-budget=1000";
    chromium.args(flags.split_whitespace());
    if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!("--user-data-dir={}", profile.path().display()));
    let ended = run(chromium.args(["--dump-dom", url]));
    (ended.stdout, ended.stderr.lines().filter(|line| line.contains(":CONSOLE")).collect())
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_shows_markup_as_text_and_only_a_screenful_of_a_crowd() {
    let mut server = Running::start(&mut serve("--view 30"));
    let (address, monitor) = (server.address(), server.monitor());
    let mut client = join(&address, ClientConfig::default().room("<script>")).unwrap();
    let mut tank = Schema::tanks().record("tank").unwrap();
    client.spawn(tank.set("name", "<script>alert(1)</script>").unwrap()).unwrap();
    let _bots = Running::start(&mut panzer(&format!("bots {address} --count 150 --room <script>")));
    eventually(|| {
        client.update();
        get(&monitor, "/metrics").contains("\npanzer_entities 151").then_some(())
    });

    let (page, console) = render(&format!("http://{monitor}/#room=%3Cscript%3E&client=1"));
    for text in [
        r#"<body class="live">"#,
        ">&lt;script&gt; (151)</option>",
        ">&lt;script&gt;alert(1)&lt;/script&gt;</td>",
        ">&lt;script&gt;alert(1)&lt;/script&gt; has ",
        "151 of 151 in this room",
    ] {
        assert!(page.contains(text), "no {text} in {page}");
    }
    assert_eq!(page.matches("</script>").count(), 1, "only the page's own script");
    assert!((10..40).contains(&page.matches("data-id=").count()), "{page}");
    assert_eq!(console, "");
}
