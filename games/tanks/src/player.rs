//! A player's side of a match. The window and the bots both play through this.

use glam::Vec2;
use panzer::{Client, ClientEvent, EntityId, Error, GameEvent, Reason, Text};

use crate::driving::{Controls, OwnTank};
use crate::game::{Chat, Claim, Cover, Fire, Hit, Kill, Score, Tank};
use crate::shell::Trajectory;
use crate::{RELOAD, Totals};

/// How a player's connection stands.
#[derive(Debug, Clone, PartialEq)]
pub enum Status {
    /// It has not been deployed yet.
    Joining,
    /// It is in the match.
    Playing,
    /// The link has gone quiet.
    Reconnecting,
    /// It was refused, or has lost the server for good.
    Lost(Reason),
}

/// Something for the screen to show.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum News {
    /// A tank in view has fired.
    Fired(EntityId, Fire),
    /// A shell has stopped here, at cover or on the ground.
    Landed(Vec2),
    /// One's own shell has met a tank here. The server has yet to judge it.
    Struck(Vec2),
    /// The server has upheld a hit.
    Hit(Hit),
    /// A tank has been destroyed, anywhere in the arena.
    Kill(Kill),
    /// A player or the server has spoken.
    Chat(Chat),
}

/// A shell in the air on this screen.
#[derive(Debug, Clone, Copy)]
pub struct Shell {
    /// The tank that fired it.
    pub shooter: EntityId,
    /// Where it goes.
    pub trajectory: Trajectory,
}

/// One tank, its gun, and the shells that its player sees.
#[derive(Debug)]
pub struct Player {
    /// How its connection stands.
    pub status: Status,
    /// The shells in the air.
    pub shells: Vec<Shell>,
    /// The map, as the server has sent it.
    pub covers: Vec<Cover>,
    /// What has happened since this was last emptied.
    pub news: Vec<News>,
    /// Its own shots.
    pub totals: Totals,
    id: Option<EntityId>,
    own_tank: OwnTank,
    loaded_at: f64,
    /// The server time of the last frame.
    now: f64,
}

impl Player {
    /// A player that will spawn its tank when its client joins.
    pub fn new(name: &str) -> Self {
        Self {
            status: Status::Joining,
            shells: Vec::new(),
            covers: Vec::new(),
            news: Vec::new(),
            totals: Totals::default(),
            id: None,
            own_tank: OwnTank::new(Tank { name: Text::truncated(name), ..Tank::default() }),
            loaded_at: 0.0,
            now: 0.0,
        }
    }

    /// Plays one frame, `dt` seconds after the last.
    pub fn frame(&mut self, client: &mut Client, controls: Controls, dt: f32) -> Result<(), Error> {
        self.drive(client, controls, dt)?;
        client.update();
        while let Some(event) = client.poll_event() {
            self.handle(client, event)?;
        }
        self.shoot(client, controls.trigger)
    }

    /// Its tank's id, once it has one.
    pub fn id(&self) -> Option<EntityId> {
        self.id
    }

    /// Its tank.
    pub fn tank(&self) -> &Tank {
        &self.own_tank.tank
    }

    /// How far the gun is loaded, from 0 to 1.
    pub fn loaded(&self) -> f32 {
        (1.0 - (self.loaded_at - self.now) / RELOAD).clamp(0.0, 1.0) as f32
    }

    /// The other living tanks in view, as they are drawn.
    pub fn enemies<'a>(
        &self,
        client: &'a Client,
    ) -> impl Iterator<Item = (EntityId, Tank)> + use<'a> {
        let me = self.id;
        client.entities::<Tank>().filter(move |(id, tank)| Some(*id) != me && tank.is_alive())
    }

    fn drive(&mut self, client: &mut Client, controls: Controls, dt: f32) -> Result<(), Error> {
        let Some(id) = self.id else { return Ok(()) };
        let controls = if self.tank().is_alive() { controls } else { Controls::default() };
        let others: Vec<_> = self.enemies(client).map(|(_, tank)| tank.position()).collect();
        self.own_tank.step(controls, &self.covers, &others, dt);
        client.set(id, &self.own_tank.tank)
    }

    fn handle(&mut self, client: &mut Client, event: ClientEvent) -> Result<(), Error> {
        match event {
            // It may have been disconnected again in this same frame.
            ClientEvent::Joined if client.id().is_some() => {
                self.id = Some(client.spawn(&self.own_tank.tank)?);
            }
            ClientEvent::Entered { entity, .. } => self.covers.extend(client.get::<Cover>(entity)),
            // The server has deployed the tank, or has put it back: carry on from there.
            ClientEvent::Corrected { entity, .. } => {
                self.own_tank = client.get(entity).map_or(self.own_tank, OwnTank::new);
                self.status = Status::Playing;
            }
            ClientEvent::Despawned { entity, .. } if Some(entity) == self.id => self.id = None,
            ClientEvent::Game(event) => self.hear(client, &event),
            ClientEvent::Reconnecting => self.status = Status::Reconnecting,
            ClientEvent::Reconnected => self.status = Status::Playing,
            ClientEvent::Disconnected(reason) => {
                (self.status, self.id) = (Status::Lost(reason), None)
            }
            _ => {}
        }
        Ok(())
    }

    fn hear(&mut self, client: &Client, event: &GameEvent) {
        if let Some(fire) = event.get::<Fire>() {
            // It flies from now, not from when it was fired: the verdict on it will be as late.
            let shooter = client.all_entities().find(|entity| entity.owner() == event.sender());
            if let Some(shooter) = shooter {
                self.launch(shooter.id(), fire, client.server_time().as_secs_f64());
            }
        } else if let Some(hit) = event.get::<Hit>() {
            let shooter = EntityId::new(hit.shooter);
            self.shells
                .retain(|shell| (shell.shooter, shell.trajectory.shell) != (shooter, hit.shell));
            self.totals.hits += u32::from(Some(shooter) == self.id);
            self.news.push(News::Hit(hit));
        } else if let Some(kill) = event.get::<Kill>() {
            self.totals.kills += u32::from(Some(EntityId::new(kill.shooter)) == self.id);
            self.news.push(News::Kill(kill));
        } else if let Some(chat) = event.get::<Chat>() {
            self.news.push(News::Chat(chat));
        }
    }

    /// Comes after the update, so that events are dated to the frame that is about to be drawn.
    fn shoot(&mut self, client: &mut Client, trigger: bool) -> Result<(), Error> {
        let Some(id) = self.id else { return Ok(()) };
        let frame = (self.now, client.server_time().as_secs_f64());
        self.now = frame.1;
        self.own_tank.tank.hp = client.get::<Tank>(id).map_or(0, |tank| tank.hp);

        for shell in std::mem::take(&mut self.shells) {
            let struck = (shell.shooter == id).then(|| self.first_struck(client, &shell, frame));
            if let Some((target, at)) = struck.flatten() {
                client.send(&Claim { shell: shell.trajectory.shell, target: target.get() })?;
                self.news.push(News::Struck(at));
            } else if shell.trajectory.has_landed(self.now) {
                self.news.push(News::Landed(shell.trajectory.position(self.now)));
            } else {
                self.shells.push(shell);
            }
        }

        let tank = self.own_tank.tank;
        if trigger && tank.is_alive() && self.now >= self.loaded_at {
            self.totals.shots += 1;
            self.loaded_at = self.now + RELOAD;
            let shell = self.totals.shots as u16;
            let fire = Fire { shell, x: tank.x, y: tank.y, angle: tank.turret };
            client.send(&fire)?;
            self.launch(id, fire, self.now);
        }
        Ok(())
    }

    fn launch(&mut self, shooter: EntityId, fire: Fire, time: f64) {
        self.shells.push(Shell { shooter, trajectory: Trajectory::new(&fire, time, &self.covers) });
        self.news.push(News::Fired(shooter, fire));
    }

    fn first_struck(
        &self,
        client: &Client,
        Shell { trajectory, .. }: &Shell,
        frame: (f64, f64),
    ) -> Option<(EntityId, Vec2)> {
        self.enemies(client)
            .filter_map(|(id, tank)| Some((id, trajectory.meets(frame, tank.position(), 0.0)?)))
            .min_by(|a, b| a.1.dot(trajectory.direction).total_cmp(&b.1.dot(trajectory.direction)))
    }
}

/// Everyone's score, the leader first.
pub fn standings(client: &Client) -> Vec<Score> {
    let mut scores: Vec<Score> = client.entities().map(|(_, score)| score).collect();
    scores.sort_by_key(|score| (std::cmp::Reverse(score.kills), score.deaths));
    scores
}
