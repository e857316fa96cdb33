//! The first screen: to play against bots, to host, or to join.

use macroquad::miniquad::window::clipboard_get;
use macroquad::prelude::*;

use super::input::is_shortcut;
use super::paint::{self, Align, DANGER, FAINT, GOLD, INK, LARGE, NIGHT, NORMAL, SMALL, screen};
use crate::options::Options;

const CHOICES: [&str; 3] = ["Play against bots", "Host for friends", "Join a friend"];
const JOIN: usize = 2;
const LONGEST_ADDRESS: usize = 300;

#[derive(Default)]
pub struct Menu {
    chosen: usize,
    typed: String,
    /// Why the last choice came to nothing.
    pub problem: String,
}

impl Menu {
    /// Takes this frame's input, and returns the options for a choice once it is made.
    pub fn read(&mut self, options: &Options) -> Option<Options> {
        let mut typed: String = std::iter::from_fn(get_char_pressed).collect();
        if is_shortcut(KeyCode::V) {
            (self.typed, typed) = (String::new(), clipboard_get().unwrap_or_default());
        }
        for letter in
            typed.chars().filter(char::is_ascii_graphic).take(LONGEST_ADDRESS - self.typed.len())
        {
            self.typed.push(letter);
            self.chosen = JOIN;
        }
        if is_key_pressed(KeyCode::Backspace) {
            self.typed.pop();
        }
        let step = usize::from(is_key_pressed(KeyCode::Down))
            + 2 * usize::from(is_key_pressed(KeyCode::Up));
        let under_mouse = (0..CHOICES.len()).find(|&it| area(it).contains(mouse_position().into()));
        let clicked = under_mouse.filter(|_| is_mouse_button_pressed(MouseButton::Left));
        self.chosen = clicked.unwrap_or((self.chosen + step) % CHOICES.len());
        let is_made =
            clicked.is_some() || is_key_pressed(KeyCode::Enter) || is_key_pressed(KeyCode::KpEnter);
        (is_made && (self.chosen != JOIN || !self.typed.is_empty())).then(|| Options {
            is_open_to_friends: self.chosen == 1,
            join: (self.chosen == JOIN).then(|| self.typed.clone()),
            ..options.clone()
        })
    }

    pub fn draw(&self) {
        clear_background(paint::shade(NIGHT, 2.2));
        paint::text("PANZER TANKS", area(0).center() - vec2(0.0, 70.0), LARGE, Align::Centre, INK);
        for (index, label) in CHOICES.into_iter().enumerate() {
            paint::panel(area(index));
            let colour = if index == self.chosen { GOLD } else { FAINT };
            paint::text(
                label,
                area(index).center() + vec2(0.0, 6.0),
                NORMAL,
                Align::Centre,
                colour,
            );
        }
        let below = area(JOIN).center() + vec2(0.0, 52.0);
        match self.typed.as_str() {
            "" => paint::text(
                "To join, paste an invite with Ctrl+V, or type a code",
                below,
                SMALL,
                Align::Centre,
                FAINT,
            ),
            typed => paint::text(&format!("{typed}_"), below, SMALL, Align::Centre, INK),
        }
        paint::text(&self.problem, below + vec2(0.0, 28.0), SMALL, Align::Centre, DANGER);
    }
}

fn area(choice: usize) -> Rect {
    let middle = screen() / 2.0;
    Rect::new(middle.x - 180.0, middle.y - 84.0 + 56.0 * choice as f32, 360.0, 46.0)
}
