//! The window: input, and everything that is drawn. No rule of the game is in here.

mod chat;
mod effects;
mod gamepad;
mod ground;
mod hud;
mod input;
mod menu;
mod netcode;
mod paint;
mod scene;
mod scenery;
mod tanks;

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use macroquad::prelude::*;
use panzer::{Client, ClientConfig, Error};
use panzer_tanks::game;
use panzer_tanks::host::Stopwatch;
use panzer_tanks::player::{News, Player, Status, standings};

use self::chat::ChatBox;
use self::hud::Hud;
use self::input::Input;
use self::menu::Menu;
use self::netcode::Netcode;
use self::scene::Scene;
use crate::Session;
use crate::options::Options;

static OPENED: AtomicBool = AtomicBool::new(false);

/// Plays until the window closes, and then exits. With no session, it first asks for one.
pub fn open(options: Options, session: Option<Session>) {
    let config = Conf {
        window_title: "Panzer Tanks".into(),
        window_width: 1280,
        window_height: 720,
        high_dpi: true,
        sample_count: if options.antialias.unwrap_or_else(has_graphics_card) { 4 } else { 1 },
        ..Conf::default()
    };
    // macroquad's only way to say that it has no display is to panic.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| match OPENED.load(Ordering::Relaxed) {
        true => report(panic),
        false => eprintln!("{}", panic.payload_as_str().unwrap_or_default()),
    }));
    let run = AssertUnwindSafe(|| macroquad::Window::from_config(config, play(options, session)));
    match panic::catch_unwind(run) {
        Err(panic) if OPENED.load(Ordering::Relaxed) => panic::resume_unwind(panic),
        _ => crate::fail(
            &"cannot open a window: there is no display, or it has no OpenGL.\n\
              To host a match without one, run: panzer-tanks --dedicated :2809 --bots 4",
            1,
        ),
    }
}

/// Without one, OpenGL draws in software, where antialiasing takes most of each frame.
fn has_graphics_card() -> bool {
    let devices = ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"];
    !cfg!(target_os = "linux") || devices.iter().any(|device| Path::new(device).exists())
}

async fn choose(options: &Options) -> Session {
    let mut menu = Menu::default();
    while !(is_quit_requested()
        || is_key_pressed(KeyCode::Escape)
        || crate::INTERRUPTED.load(Ordering::Relaxed))
    {
        let started = menu.read(options).map(Session::start);
        menu.draw();
        // The key that chose must not reach the game too.
        next_frame().await;
        match started {
            Some(Ok(session)) => return session,
            Some(Err(error)) => menu.problem = error.to_string(),
            None => {}
        }
    }
    std::process::exit(0)
}

async fn play(options: Options, session: Option<Session>) {
    OPENED.store(true, Ordering::Relaxed);
    prevent_quit();
    paint::load_font();
    let session = match session {
        Some(session) => session,
        None => choose(&options).await,
    };
    let mut game = Game::new(&session).unwrap_or_else(|error| crate::fail(&error, 1));
    let mut outcome = Ok(());
    while outcome.is_ok() && !(game.quit || is_quit_requested() || session.is_over()) {
        outcome = game.update(&session);
        game.draw(&session);
        next_frame().await;
    }
    let failure = match (outcome, &game.player.status) {
        (Err(error), _) => Some(error.to_string()),
        (_, Status::Lost(reason)) => Some(reason.to_string()),
        (_, Status::Joining) => Some(format!("{} has not answered", session.address)),
        _ => None,
    };
    let totals = game.player.totals;
    drop(game);
    // On macOS the event loop never returns, so the process must end from inside it.
    session.finish(totals, failure)
}

struct Game {
    client: Client,
    player: Player,
    stopwatch: Stopwatch,
    input: Input,
    netcode: Netcode,
    scene: Scene,
    hud: Hud,
    chat: ChatBox,
    copied_at: Option<f64>,
    quit: bool,
}

impl Game {
    fn new(session: &Session) -> Result<Self, Error> {
        let (scene, netcode) = (Scene::new(), Netcode::new(session.options.link));
        let (client, player) = join(session, &netcode)?;
        Ok(Self {
            client,
            player,
            stopwatch: Stopwatch::default(),
            input: Input::new(),
            netcode,
            scene,
            hud: Hud::default(),
            chat: ChatBox::default(),
            copied_at: None,
            quit: false,
        })
    }

    fn update(&mut self, session: &Session) -> Result<(), Error> {
        let typing = self.chat.is_open();
        if !typing {
            self.read_keys(session)?;
        }
        if let Some(line) = self.chat.read_keys().filter(|_| self.client.id().is_some()) {
            self.client.send(&line)?;
        }

        let tank_on_screen = self.scene.to_screen(self.player.tank().position());
        let controls = self.input.read(tank_on_screen, self.player.tank().turret, typing);
        let dt = self.stopwatch.lap();
        self.player.frame(&mut self.client, controls, dt)?;

        let scores = standings(&self.client);
        for news in std::mem::take(&mut self.player.news) {
            match news {
                News::Chat(chat) => self.chat.hear(&chat, &scores),
                News::Kill(kill) => self.hud.note_kill(kill, &scores, &self.player),
                _ => self.scene.show(news, &self.client, &self.player),
            }
        }
        self.scene.advance(&self.client, &self.player, self.netcode.shown, dt);
        self.netcode.sample(&self.client);
        Ok(())
    }

    fn read_keys(&mut self, session: &Session) -> Result<(), Error> {
        self.quit = is_key_pressed(KeyCode::Escape);
        self.hud.help_hidden ^= is_key_pressed(KeyCode::H);
        if matches!(self.player.status, Status::Lost(_)) && is_key_pressed(KeyCode::R) {
            let totals = self.player.totals;
            (self.client, self.player) = join(session, &self.netcode)?;
            self.player.totals = totals;
        }
        if let Some(invitation) = session.invitation().filter(|_| input::is_shortcut(KeyCode::C)) {
            macroquad::miniquad::window::clipboard_set(invitation);
            self.copied_at = Some(get_time());
        }
        self.netcode.read_keys(&mut self.client)
    }

    fn draw(&self, session: &Session) {
        let scores = standings(&self.client);
        self.scene.draw(&self.client, &self.player, &scores);
        self.netcode.draw(&self.client, &self.player, &self.scene, &session.caption);
        if let Some(invitation) = session.invitation().filter(|_| !self.hud.help_hidden) {
            let is_copied = self.copied_at.is_some_and(|at| get_time() - at < 2.0);
            let label = if is_copied { "Copied  " } else { "Ctrl+C copies  " };
            // A code is short enough to read out, and an invite is only for copying.
            let shown = invitation
                .split_once('#')
                .map_or(invitation.clone(), |(start, _)| format!("{start}#..."));
            let line = [(label.into(), paint::FAINT), (shown, paint::GOLD)];
            let at = paint::screen() - paint::MARGIN - vec2(8.0, 72.0);
            paint::caption(&line, at, paint::SMALL, paint::Align::Right);
        }
        self.chat.draw();
        self.hud.draw(&self.client, &self.player, &scores, self.input.wants_scores());
        self.input.draw_crosshair();
    }
}

fn join(session: &Session, netcode: &Netcode) -> Result<(Client, Player), Error> {
    let mut client = Client::connect(&session.address, game::schema(), ClientConfig::default())?;
    netcode.apply(&mut client)?;
    Ok((client, Player::new(&session.options.name)))
}
