//! A client's coming into a room and going out of it, and the room's leader.

use super::events::ServerEvent;
use super::keys::{RoomKey, SessionKey, Who};
use super::settings::Settings;
use super::sharing;
use super::world::World;
use crate::wire::rooms::RoomMessage;
use crate::{Cause, Reason};

/// Whether a room can take one more client. Those who are going have given up their places, and
/// those who are coming have theirs.
pub(super) fn check_place(world: &World, settings: &Settings, room: &str) -> Result<(), Reason> {
    let (World { rooms, departures, .. }, max_rooms) = (world, settings.max_rooms);
    let (key, coming) =
        (rooms.room_key(room), departures.destinations().filter(|&it| it == room).count());
    let staying = key.map_or(0, |key| {
        rooms[key].members().len()
            - departures.sessions().filter(|&it| rooms.room_of(it) == key).count()
    });
    let promised = || departures.destinations().filter(|&it| rooms.room_key(it).is_none()).count();
    let text = match settings.max_clients_per_room {
        Some(most) if staying + coming >= most => {
            format!("room {room:?} is full: it takes {most} clients")
        }
        _ if key.is_none() && coming == 0 && rooms.names().len() + promised() >= max_rooms => {
            format!("the server has no room to spare: it takes {max_rooms}")
        }
        _ => return Ok(()),
    };
    Err(Reason::new(Cause::Full, text))
}

/// Puts a client into the room with this name, which is made if need be.
pub(super) fn enter(world: &mut World, who: Who, room: String) -> RoomKey {
    world.bury_room(&room);
    if world.rooms.named(&room).is_none() {
        world.events.push(ServerEvent::RoomOpened { room: room.clone() });
    }
    let key = world.rooms.open(&room, false);
    world.rooms.join(who.session, key);
    world.events.push(ServerEvent::Joined { client: who.client, room });
    if world.rooms[key].leader().is_none() {
        // Anyone else there is on the way out, and the newcomer is told as it is let in.
        crown(world, key, Some(who));
    }
    key
}

/// Takes a client out of its room, with all that it owns and sees there.
pub(super) fn vacate(world: &mut World, who: Who, reason: Reason) {
    let (me, room) = (who.session, world.rooms.room_of(who.session));
    sharing::inherit(world, me);
    world.rooms.disown(me).into_iter().for_each(|entity| world.remove_and_report(entity));
    let (session, rooms) = (&mut world.sessions[me], &mut world.rooms);
    match session.is_dismissed() {
        true => session.viewer().entities().for_each(|key| rooms.remove_viewer(key, me)),
        false => session.viewer().slots().for_each(|slot| session.evict(slot, rooms)),
    }
    world.rooms.leave(me);
    let name = world.rooms[room].name().to_owned();
    world.events.push(ServerEvent::Left { client: who.client, room: name, reason });
    if world.rooms[room].leader() == Some(who) {
        let heir = heir(world, room);
        crown(world, room, heir);
        for (member, heir) in world.rooms[room].members().zip(heir.iter().cycle()) {
            world.sessions[member].tell(&RoomMessage::Leader(heir.client));
        }
    }
    world.close_if_deserted(room);
}

/// A room's leader, as the rules read it: one that they have just kicked has gone.
pub(super) fn leader(world: &World, room: RoomKey) -> Option<Who> {
    let is_there = |who: &Who| !world.departures.is_hidden(who.session);
    world.rooms[room].leader().filter(is_there).or_else(|| heir(world, room))
}

fn heir(world: &World, room: RoomKey) -> Option<Who> {
    let is_staying = |&member: &SessionKey| !world.sessions[member].is_dismissed();
    world.rooms[room].by_seniority().find(is_staying).map(|member| world.sessions[member].who())
}

fn crown(world: &mut World, room: RoomKey, leader: Option<Who>) {
    world.rooms.set_leader(room, leader);
    if let Some(Who { client, .. }) = leader {
        world
            .events
            .push(ServerEvent::Leader { client, room: world.rooms[room].name().to_owned() });
    }
}
