//! Chat: the lines heard, and the one being typed.

use std::collections::VecDeque;

use macroquad::prelude::*;
use panzer::Text;
use panzer_tanks::game::{Chat, Score};

use super::paint::{self, Align, FAINT, GOLD, INK, MARGIN, NORMAL, SMALL, Span, screen};

const KEPT_LINES: usize = 8;

/// Lines that are shown for a while.
#[derive(Default)]
pub struct Feed(VecDeque<(f64, Vec<Span>)>);

impl Feed {
    pub fn push(&mut self, line: Vec<Span>) {
        self.0.push_front((get_time(), line));
        self.0.truncate(KEPT_LINES);
    }

    /// Up to `count` lines of the last `seconds`, the newest first.
    pub fn recent(&self, seconds: f64, count: usize) -> impl Iterator<Item = &[Span]> {
        let fresh = self.0.iter().filter(move |(at, _)| get_time() - at < seconds);
        fresh.take(count).map(|(_, line)| line.as_slice())
    }
}

#[derive(Default)]
pub struct ChatBox {
    heard: Feed,
    draft: Option<String>,
    repeat_at: f64,
}

impl ChatBox {
    pub fn is_open(&self) -> bool {
        self.draft.is_some()
    }

    pub fn hear(&mut self, chat: &Chat, scores: &[Score]) {
        self.heard.push(match chat.speaker {
            0 => vec![(chat.text.to_string(), FAINT)],
            tank => vec![paint::identify(scores, tank), (format!("  {}", chat.text), INK)],
        });
    }

    /// Takes this frame's typing, and returns a line once it is finished.
    pub fn read_keys(&mut self) -> Option<Chat> {
        let typed: Vec<_> = std::iter::from_fn(get_char_pressed).collect();
        let enter = is_key_pressed(KeyCode::Enter) || is_key_pressed(KeyCode::KpEnter);
        let Some(mut draft) = self.draft.take() else {
            self.draft = enter.then(String::new);
            return None;
        };
        if self.backspace() {
            draft.pop();
        }
        // macOS reports arrows and function keys as characters of this private range.
        let is_text = |c: &char| !c.is_control() && !('\u{e000}'..='\u{f8ff}').contains(c);
        draft.extend(typed.into_iter().filter(is_text));
        let line = Chat { speaker: 0, text: Text::truncated(&draft) };
        if !enter && !is_key_pressed(KeyCode::Escape) {
            self.draft = Some(line.text.to_string());
        }
        enter.then_some(line)
    }

    /// Whether to erase a character. macroquad does not repeat a held key.
    fn backspace(&mut self) -> bool {
        let pressed = is_key_pressed(KeyCode::Backspace);
        let erases = pressed || (is_key_down(KeyCode::Backspace) && get_time() >= self.repeat_at);
        if erases {
            self.repeat_at = get_time() + if pressed { 0.4 } else { 0.03 };
        }
        erases
    }

    pub fn draw(&self) {
        let mut at = vec2(MARGIN + 8.0, screen().y - MARGIN - 40.0);
        if let Some(draft) = &self.draft {
            let line = [("Say  ".into(), GOLD), (format!("{draft}_"), INK)];
            paint::caption(&line, at, NORMAL, Align::Left);
            at.y -= 28.0;
        }
        for line in self.heard.recent(if self.is_open() { f64::MAX } else { 12.0 }, 5) {
            paint::caption(line, at, SMALL, Align::Left);
            at.y -= 24.0;
        }
    }
}
