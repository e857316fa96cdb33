/* Panzer: real-time networking for multiplayer games. Generated from the library's source.
 *
 * - A call that fails changes nothing. It returns a negative status, or else what its
 *   comment says, and panzer_last_error() tells why. A NULL handle is such a failure.
 * - A struct is passed as its kind (its name in the schema), its address and its size, which
 *   PANZER_STRUCT spells out. Both kind and size are checked.
 * - A call that lists ids writes as many as `capacity` allows, in ascending order unless it says
 *   otherwise, and returns how many there are. A call that writes text does as snprintf does.
 * - Use a handle from one thread at a time. Freeing NULL does nothing.
 */

#ifndef PANZER_H
#define PANZER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The three arguments that stand for a struct: PANZER_STRUCT(tank, &my_tank). */
#define PANZER_STRUCT(kind, pointer) #kind, (pointer), sizeof *(pointer)

// Bytes that last until they are freed, such as a save.
typedef struct panzer_bytes panzer_bytes;

// One player's connection to a server. Each frame: set what you own, update, poll until there
// are no events, and draw. None of these blocks.
typedef struct panzer_client panzer_client;

// Settings for a client or a server, or options for a room. They are checked by the call that takes them.
typedef struct panzer_config panzer_config;

// Room for one event, which polling fills. It keeps the event until it is filled again.
typedef struct panzer_event panzer_event;

// The new id of each entity of a save.
typedef struct panzer_id_map panzer_id_map;

// A network in memory, with a clock of its own. The same seed and the same calls give the same
// run. Clients and servers whose config has it open no socket.
typedef struct panzer_network panzer_network;

// A copy of one room's facts. Its texts last until it is freed.
typedef struct panzer_room panzer_room;

// A game's structs, read from a C header.
typedef struct panzer_schema panzer_schema;

// A relay between clients that also runs the game's rules. Each tick: update, poll until there
// are no events, apply your rules, and wait.
typedef struct panzer_server panzer_server;

// Room for one tick, which polling fills. Get its struct, change that by one tick, and set it again.
// The next poll takes the result. Kinds that are simulated together have all their entities in one tick.
typedef struct panzer_tick panzer_tick;

// UTF-8 text that ends in a NUL. Panzer copies what it keeps.
typedef const char *panzer_text_t;

// PANZER_OK, or why a call did nothing. Every failure is negative, and more may be added.
typedef int32_t panzer_status_t;

// An entity. It is never 0, is below 2^53, and is the same on every machine.
typedef uint64_t panzer_entity_id_t;

// A client. Where an owner or a sender is meant, 0 is the server.
typedef uint32_t panzer_client_id_t;

// What an event is about. Each type lists what it has. Ignore the types that you do not know.
typedef int32_t panzer_event_type_t;

// One of a server's fixed steps. It is never 0.
typedef uint32_t panzer_timer_id_t;

// One of a client's requests. It is never 0, and is below 2^53.
typedef uint64_t panzer_request_id_t;

// A set of up to 32 layers, one to a bit. A client sees an entity only if they share a layer.
// Both start on PANZER_DEFAULT_LAYER alone. Owners always see their own, and the view radius
// still applies.
typedef uint32_t panzer_layers_t;

// An exception to the layers, for one client and one entity.
typedef int32_t panzer_visibility_t;

// No event has been polled into this handle.
#define PANZER_EVENT_NONE 0

// One of the schema's @event structs: kind, client (its sender), time, and panzer_event_get. On a
// server also room, and for a request reply, the struct that answers it.
#define PANZER_EVENT_GAME 1

// A client is in its room. On a server: client, room.
#define PANZER_EVENT_JOINED 2

// An entity is gone for good, and not by this handle's own despawn: entity, kind, and its last
// state from panzer_event_get.
#define PANZER_EVENT_DESPAWNED 3

// On a client, an entity that it did not spawn has come into view: entity, kind.
#define PANZER_EVENT_ENTERED 4

// On a client, an entity has left the view, and may enter again: entity, kind, and its last
// state from panzer_event_get.
#define PANZER_EVENT_EXITED 5

// On a client, an entity has a new owner: entity, client.
#define PANZER_EVENT_TRANSFERRED 6

// The server has overwritten fields that this client writes; get them before the next set: entity,
// and why, which is "overruled" or "mispredicted".
#define PANZER_EVENT_CORRECTED 7

// A client's link has gone quiet, and it is trying to get it back.
#define PANZER_EVENT_RECONNECTING 8

// A client's link is back, with nothing lost.
#define PANZER_EVENT_RECONNECTED 9

// A client's last event: cause, reason.
#define PANZER_EVENT_DISCONNECTED 10

// On a server with "approve_joins", a client waits five seconds to be accepted or denied:
// client, room, address, player, credential.
#define PANZER_EVENT_JOIN_REQUEST 11

// On a server, a client has gone, and its entities before it: client, room, cause, reason.
#define PANZER_EVENT_LEFT 12

// On a server, a client has spawned an entity: entity, kind, client, time.
#define PANZER_EVENT_SPAWNED 13

// On a server, an entity has passed its @max-speed and has been put back: entity, client.
#define PANZER_EVENT_TOO_FAST 14

// On a server, a room has opened, and this is the time to set its options: room.
#define PANZER_EVENT_ROOM_OPENED 15

// On a server, a room is gone: room.
#define PANZER_EVENT_ROOM_CLOSED 16

// On a server, a client is going: client, room, cause, reason. Until the next poll, it and its
// entities can still be read, and an entity that is transferred is kept.
#define PANZER_EVENT_LEAVING 17

// On a client, its take has failed, or the rules or a limit stopped its spawn before anyone else
// saw it: entity. For a spawn, DESPAWNED follows.
#define PANZER_EVENT_REFUSED 18

// A tick came back with a mistake in it, or the ticks of one update took too long: entity, reason.
// It comes at most once a second.
#define PANZER_EVENT_SIMULATION_FAILED 19

// A room has a new leader, or this client has come to one: client. On a server also room.
#define PANZER_EVENT_LEADER 20

// On a server, a client is taking a @shared entity, and gets it unless refused: entity, client.
#define PANZER_EVENT_TAKE_REQUEST 21

// On a server, a fixed step is due: timer. What is set before the next poll is dated to it.
#define PANZER_EVENT_STEP 22

// A client is in another room, and all that it saw and owned has gone: room.
#define PANZER_EVENT_ROOM_CHANGED 23

// A client's change of room was refused, and it stays where it is: room, cause, reason.
#define PANZER_EVENT_ROOM_REFUSED 24

// A restarted game is back by its ticket, and has kept its room and its entities. A client gets this in
// place of JOINED. On a server, also when a client resumes after the server's restart: client, room.
#define PANZER_EVENT_REJOINED 25

// A client's request has ended: request. With a reply: kind, and panzer_event_get. Otherwise the kind
// is empty: cause, reason.
#define PANZER_EVENT_REPLIED 26

// On a server, in place of ROOM_OPENED: a room has been filled from a save or from the state: room, and time,
// which is how far the clock has moved since the save.
#define PANZER_EVENT_ROOM_LOADED 27

// The layer that every client and entity starts on.
#define PANZER_DEFAULT_LAYER 1

// No exception.
#define PANZER_BY_LAYERS 0

// Seen, whatever the layers.
#define PANZER_VISIBLE 1

// Not seen, whatever the layers.
#define PANZER_HIDDEN 2

// The call did what was asked.
#define PANZER_OK 0

// An argument or a setting is out of place.
#define PANZER_INVALID -1

// A header could not be read as a schema.
#define PANZER_BAD_SCHEMA -2

// A limit has been reached.
#define PANZER_LIMIT -3

// The client has not joined yet, or has left.
#define PANZER_NOT_JOINED -4

// The entity has despawned, is out of view, or never was.
#define PANZER_NO_SUCH_ENTITY -5

// The client has left, or never was.
#define PANZER_NO_SUCH_CLIENT -6

// Someone else owns the entity.
#define PANZER_NOT_OWNER -7

// The system refused a socket or a file.
#define PANZER_IO -8

// A bug in Panzer. Free the handle that the call was given, and please report the message.
#define PANZER_PANIC -9

// The room has closed, or never was.
#define PANZER_NO_SUCH_ROOM -10

// The other end has an older version of the schema, which lacks this struct.
#define PANZER_TOO_NEW -11

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.2.0".
const char *panzer_version(void);

// Where they are.
const void *panzer_bytes_data(const panzer_bytes *bytes);

// How many there are.
size_t panzer_bytes_size(const panzer_bytes *bytes);

// Frees them.
void panzer_bytes_free(panzer_bytes *bytes);

// Starts to join the server at `address`, a name or number with an optional port. It returns at
// once; a JOINED or DISCONNECTED event tells how it went. `config` may be NULL. NULL on failure.
panzer_client *panzer_client_connect(panzer_text_t address,
                                     const panzer_schema *schema,
                                     const panzer_config *config);

// Receives, brings every entity to this instant, and sends any updates.
panzer_status_t panzer_client_update(panzer_client *client);

// Fills `event` with the next thing that happened, or returns false if there is none.
bool panzer_client_poll_event(panzer_client *client, panzer_event *event);

// Sends an @event. It is dated to the frame last drawn, for panzer_server_as_seen.
panzer_status_t panzer_client_send(panzer_client *client,
                                   panzer_text_t kind,
                                   const void *contents,
                                   size_t size);

// Chooses how entities of a kind are drawn: "extrapolated", "interpolated", "adaptive" or
// "classic". Only "interpolated" takes a `delay`, in seconds; give the others 0.
panzer_status_t panzer_client_set_smoothing(panzer_client *client,
                                            panzer_text_t kind,
                                            panzer_text_t mode,
                                            double delay);

// Centres the client's view on any entity in its room, or with 0 on its own, as at the start.
panzer_status_t panzer_client_set_view_entity(panzer_client *client, panzer_entity_id_t id);

// Centres the client's view on a point. In two dimensions, z is 0.
panzer_status_t panzer_client_set_view_point(panzer_client *client, double x, double y, double z);

// Changes the pretend link, as the setting "link" gives it, or with NULL removes it.
panzer_status_t panzer_client_set_link(panzer_client *client, panzer_text_t link);

// Writes its "status", which is "connecting", "joined", "reconnecting" or "disconnected", or
// the "reason" or "cause" of its disconnect, which are empty until then. Returns the length.
int32_t panzer_client_text(const panzer_client *client,
                           panzer_text_t name,
                           char *text,
                           size_t capacity);

// Its id from the join until it disconnects, and otherwise 0.
panzer_client_id_t panzer_client_id(const panzer_client *client);

// Writes the name of its room, and returns the length.
int32_t panzer_client_room(const panzer_client *client, char *text, size_t capacity);

// The version of the schema that it plays at, which is the lower of its own and the server's. It is 0 before the join.
uint16_t panzer_client_schema_version(const panzer_client *client);

// How far the server lets it see, or 0 if there is no limit.
double panzer_client_view_radius(const panzer_client *client);

// The server's time in this frame, in seconds. It is 0 before the join.
double panzer_client_server_time(const panzer_client *client);

// Its link's "rtt" or "jitter" in seconds, "loss" from 0 to 1, "down_bytes_per_s" or
// "up_bytes_per_s". NaN on failure.
double panzer_client_stat(const panzer_client *client, panzer_text_t name);

// Starts to leave, without waiting. Keep updating until the DISCONNECTED event, or free it.
panzer_status_t panzer_client_close(panzer_client *client);

// Leaves, and returns whether the server has all the writes and reliable events so far. It waits up to 3 s
// for that. It does not wait for a server in this process or on a virtual network.
bool panzer_client_close_and_wait(panzer_client *client);

// Closes a client as panzer_client_close_and_wait does, and frees it. But one whose ticket has been read keeps
// its place, unless it has been closed.
void panzer_client_free(panzer_client *client);

// Makes an entity that this client owns, and returns its id. 0 on failure.
panzer_entity_id_t panzer_client_spawn(panzer_client *client,
                                       panzer_text_t kind,
                                       const void *state,
                                       size_t size);

// Says what one of its entities is like as of the next update. Only changes are sent, and @server
// fields are ignored. A position that is left as it was read, or not set again, carries on by its
// velocity.
panzer_status_t panzer_client_set(panzer_client *client,
                                  panzer_entity_id_t id,
                                  panzer_text_t kind,
                                  const void *state,
                                  size_t size);

// Like panzer_client_set, but the others see it snap there, however near.
panzer_status_t panzer_client_teleport(panzer_client *client,
                                       panzer_entity_id_t id,
                                       panzer_text_t kind,
                                       const void *state,
                                       size_t size);

// Says that all that is set in this frame was true this many seconds before the next update, at
// most 1. A game with a fixed step of its own gives the time left over.
panzer_status_t panzer_client_as_of(panzer_client *client, double seconds_ago);

// Removes one of its entities. An `@authoritative` one must be one that it spawned.
panzer_status_t panzer_client_despawn(panzer_client *client, panzer_entity_id_t id);

// Makes a @shared entity its own at once, provisionally. TRANSFERRED follows if it wins, and REFUSED if
// not. It fails with PANZER_NOT_OWNER, and REFUSED follows, if it is known to be in vain.
panzer_status_t panzer_client_take(panzer_client *client,
                                   panzer_entity_id_t id);

// Gives one of its @shared or @persistent entities to the server, with the values last set.
panzer_status_t panzer_client_release(panzer_client *client, panzer_entity_id_t id);

// Lists the entities in view, its own included: those of one kind, or all if `kind` is NULL.
int32_t panzer_client_entities(const panzer_client *client,
                               panzer_text_t kind,
                               panzer_entity_id_t *ids,
                               size_t capacity);

// Like panzer_client_entities, for those that it owns.
int32_t panzer_client_owned(const panzer_client *client,
                            panzer_text_t kind,
                            panzer_entity_id_t *ids,
                            size_t capacity);

// Copies out an entity, smoothed for this frame. While a tick is out, it is as it was when that began.
panzer_status_t panzer_client_get(const panzer_client *client,
                                  panzer_entity_id_t id,
                                  panzer_text_t kind,
                                  void *state,
                                  size_t size);

// Copies out an entity as it was last received, neither predicted nor smoothed.
panzer_status_t panzer_client_newest(const panzer_client *client,
                                     panzer_entity_id_t id,
                                     panzer_text_t kind,
                                     void *state,
                                     size_t size);

// The name of an entity's struct, which lasts as long as the client. NULL if it is not in view.
const char *panzer_client_kind(const panzer_client *client, panzer_entity_id_t id);

// An entity's owner. 0 if that is the server, or if it is not in view.
panzer_client_id_t panzer_client_owner(const panzer_client *client, panzer_entity_id_t id);

// Writes an entity's @position as three numbers, or returns false if it has none.
bool panzer_client_position(const panzer_client *client, panzer_entity_id_t id, double *xyz);

// A config with every setting at its default.
panzer_config *panzer_config_new(void);

// Sets a number, a time in seconds, or a switch as true or false.
panzer_status_t panzer_config_set_number(panzer_config *config, panzer_text_t name, double value);

// Sets a text.
panzer_status_t panzer_config_set_text(panzer_config *config,
                                       panzer_text_t name,
                                       panzer_text_t value);

// Sets a text by its size, or a secret that is not text.
panzer_status_t panzer_config_set_bytes(panzer_config *config,
                                        panzer_text_t name,
                                        const void *value,
                                        size_t size);

// Sets a table of texts, such as "quick_join" or "info". `texts` has a key and then a value for each of `count` entries.
panzer_status_t panzer_config_set_texts(panzer_config *config,
                                        panzer_text_t name,
                                        const panzer_text_t *texts,
                                        size_t count);

// Puts the client or server on a virtual network, where it opens no socket.
panzer_status_t panzer_config_set_network(panzer_config *config, const panzer_network *network);

// Frees a config. Clients and servers keep their own copy.
void panzer_config_free(panzer_config *config);

// An empty event, to poll into as often as you like.
panzer_event *panzer_event_new(void);

// What it is about.
panzer_event_type_t panzer_event_type(const panzer_event *event);

// Its entity, or 0.
panzer_entity_id_t panzer_event_entity(const panzer_event *event);

// Its client, or 0.
panzer_client_id_t panzer_event_client(const panzer_event *event);

// Its timer, or 0.
panzer_timer_id_t panzer_event_timer(const panzer_event *event);

// Its request, or 0.
panzer_request_id_t panzer_event_request(const panzer_event *event);

// Its "kind", "room", "cause", "reason", "address", "player", "credential", "why" or "reply": empty if it
// has none, and NULL for any other name. The text lasts until the event is filled again or freed.
const char *panzer_event_text(const panzer_event *event,
                              panzer_text_t name);

// When a game event was sent or a client's spawn was made, in seconds of server time. For ROOM_LOADED, how far
// the clock has moved. NaN for any other event.
double panzer_event_time(const panzer_event *event);

// Copies out a game event's or a reply's struct, or the last state of an entity that has despawned or exited.
// It fails if that is of another kind.
panzer_status_t panzer_event_get(const panzer_event *event,
                                 panzer_text_t kind,
                                 void *contents,
                                 size_t size);

// Frees an event.
void panzer_event_free(panzer_event *event);

// An entity that may have changed or gone since it was last given, or else 0.
double panzer_internal_client_changed(panzer_client *client);

// Likewise.
double panzer_internal_server_changed(panzer_server *server);

// Says whether the rules have a handler for join requests.
void panzer_internal_handle_join_requests(panzer_server *server, bool handles);

// The layer of this name, which gets the next free bit if it is new. "default" is PANZER_DEFAULT_LAYER.
// A named layer keeps its meaning in a save, whichever bit it has on the server that loads that. 0 on failure.
panzer_layers_t panzer_server_layer(panzer_server *server,
                                    panzer_text_t name);

// Sets the layers of every entity of a kind, now and to come, that has none of its own. With 0,
// such an entity is hidden from its first moment, until you say who may see it.
panzer_status_t panzer_server_set_kind_layers(panzer_server *server,
                                              panzer_text_t kind,
                                              panzer_layers_t layers);

// Sets the layers of one entity.
panzer_status_t panzer_server_set_entity_layers(panzer_server *server,
                                                panzer_entity_id_t id,
                                                panzer_layers_t layers);

// Sets the layers that a client sees.
panzer_status_t panzer_server_set_client_layers(panzer_server *server,
                                                panzer_client_id_t client,
                                                panzer_layers_t layers);

// Makes or removes an exception to the layers, as fog of war needs.
panzer_status_t panzer_server_set_visibility(panzer_server *server,
                                             panzer_client_id_t client,
                                             panzer_entity_id_t id,
                                             panzer_visibility_t visibility);

// An empty network at time 0. The seed decides what is lost and what is late.
panzer_network *panzer_network_new(uint64_t seed);

// Lets so many seconds pass, at most a day at once.
panzer_status_t panzer_network_advance(const panzer_network *network, double seconds);

// How many seconds have passed.
double panzer_network_time(const panzer_network *network);

// Frees the handle. The network lasts for as long as anything is on it.
void panzer_network_free(panzer_network *network);

// Checks a recording, and opens it at its start. The replay is a client, which is updated, polled, read and
// freed like any other, and can write nothing. NULL on failure.
panzer_client *panzer_replay_open(const void *recording,
                                  size_t size,
                                  const panzer_schema *schema);

// A replay of the last seconds as a client received them, to be freed. It needs the setting "history". NULL on failure.
panzer_client *panzer_client_replay(const panzer_client *client);

// Has the next update show a time from its start, or the nearer end. The events between are skipped.
panzer_status_t panzer_replay_seek(panzer_client *replay,
                                   double seconds);

// How fast it plays: 1 at first, 0 to pause, and at most 64.
panzer_status_t panzer_replay_set_speed(panzer_client *replay, double factor);

// Has the next update count as this long, whatever the clock says.
panzer_status_t panzer_replay_set_step(panzer_client *replay, double seconds);

// Where it is, in seconds from its start. NaN on failure.
double panzer_replay_time(const panzer_client *replay);

// How long it is, in seconds. NaN on failure.
double panzer_replay_duration(const panzer_client *replay);

// This instant as a save for panzer_server_load, to be freed. NULL on failure.
panzer_bytes *panzer_replay_save(const panzer_client *replay);

// Sends an @event that has a @reply to the rules alone. Exactly one REPLIED event follows, with the number
// that this returns. At most 256 may be open at once. 0 on failure.
panzer_request_id_t panzer_client_request(panzer_client *client,
                                          panzer_text_t kind,
                                          const void *contents,
                                          size_t size);

// Answers a request, at once or within 10 s. To answer later, keep its event and poll into another. For a
// request that has ended, it fails with PANZER_NO_SUCH_CLIENT.
panzer_status_t panzer_server_reply(panzer_server *server,
                                    const panzer_event *event,
                                    panzer_text_t kind,
                                    const void *contents,
                                    size_t size);

// Like panzer_server_reply, but says no, with a reason that the player can be shown.
panzer_status_t panzer_server_refuse(panzer_server *server,
                                     const panzer_event *event,
                                     panzer_text_t reason);

// Its "clients", its "max_clients", which is 0 with no limit, or whether it is "locked" or "has_password".
int32_t panzer_room_number(const panzer_room *room,
                           panzer_text_t name);

// The value that its "info" has under a key, or NULL.
const char *panzer_room_info(const panzer_room *room, panzer_text_t key);

// The key of that at `index`, from 0, or NULL after the last.
const char *panzer_room_info_key(const panzer_room *room, size_t index);

// Frees it.
void panzer_room_free(panzer_room *room);

// Asks to move to another room, keeping the connection and the id. A ROOM_CHANGED or ROOM_REFUSED
// event tells how it went, unless it is there already. All that it owns stays behind.
panzer_status_t panzer_client_change_room(panzer_client *client, panzer_text_t room);

// Like panzer_client_change_room, for a room that has a password.
panzer_status_t panzer_client_change_room_with_password(panzer_client *client,
                                                        panzer_text_t room,
                                                        panzer_text_t password);

// Like panzer_client_change_room, to the fullest other room whose "info" has these entries, or else to a new
// one. `texts` has a key and then a value for each of `count` entries.
panzer_status_t panzer_client_quick_join(panzer_client *client,
                                         const panzer_text_t *texts,
                                         size_t count);

// Writes a secret text for the game to store, and returns the length. With it as the setting "ticket", a later
// run of the game is this client again. From now on, freeing the client keeps its place until the
// server's timeout, unless it has been closed.
int32_t panzer_client_ticket(panzer_client *client,
                             char *text,
                             size_t capacity);

// The client that has been in its room longest, or 0.
panzer_client_id_t panzer_client_leader(const panzer_client *client);

// How many rooms it has heard of, from a server with "list_rooms". They are fetched twice a second
// for as long as this is being called.
int32_t panzer_client_rooms(panzer_client *client);

// Writes the name of the one of those rooms at `index`, from 0, and returns the length.
int32_t panzer_client_rooms_name(panzer_client *client, size_t index, char *text, size_t capacity);

// How many clients the one of those rooms at `index` has.
int32_t panzer_client_rooms_clients(panzer_client *client, size_t index);

// All the facts of the one of those rooms at `index`, to be freed. NULL on failure.
panzer_room *panzer_client_rooms_get(panzer_client *client, size_t index);

// The facts of a room, to be freed. NULL if it is not open.
panzer_room *panzer_server_get_room(const panzer_server *server, panzer_text_t room);

// Opens a room. `options` may be NULL, or have "max_clients", "password", "locked", "listed", "keep" and "info".
// It fails with PANZER_LIMIT if a room has that name already, or the server opens no more.
panzer_status_t panzer_server_open_room(panzer_server *server,
                                        panzer_text_t room,
                                        const panzer_config *options);

// Changes those of a room's options that are given.
panzer_status_t panzer_server_set_room(panzer_server *server,
                                       panzer_text_t room,
                                       const panzer_config *options);

// Closes a room with all that is in it, and kicks its clients. The reason may be NULL.
panzer_status_t panzer_server_close_room(panzer_server *server,
                                         panzer_text_t room,
                                         panzer_text_t reason);

// Opens no more rooms from now on. Clients can still join and rejoin those that are open.
panzer_status_t panzer_server_drain(panzer_server *server);

// Whether it is draining.
bool panzer_server_is_draining(const panzer_server *server);

// Moves a client to another room: it leaves, and then joins. It fails with PANZER_LIMIT if the
// room is full, or the client's token forbids it.
panzer_status_t panzer_server_change_room(panzer_server *server,
                                          panzer_client_id_t client,
                                          panzer_text_t room);

// The client that has been in a room longest, or 0.
panzer_client_id_t panzer_server_leader(const panzer_server *server, panzer_text_t room);

// All that a room holds, with its secrets, to be freed. NULL on failure.
panzer_bytes *panzer_server_save(const panzer_server *server, panzer_text_t room);

// Fills a room that is new or has no entities from a save, or from the end of a recording, with the same ids. A
// ROOM_LOADED event follows. It fails for a damaged file, for data that the schema has no place for, or for
// an id that is in use.
panzer_status_t panzer_server_load(panzer_server *server,
                                   panzer_text_t room,
                                   const void *save,
                                   size_t size);

// Like panzer_server_load, but gives every entity a new id. It returns those, to be freed, or NULL on failure.
panzer_id_map *panzer_server_load_renumbered(panzer_server *server,
                                             panzer_text_t room,
                                             const void *save,
                                             size_t size);

// Lists the ids that the entities had in the save.
int32_t panzer_id_map_old_ids(const panzer_id_map *map, panzer_entity_id_t *ids, size_t capacity);

// The id that an entity of the save has now, or 0 if the save had no such entity.
panzer_entity_id_t panzer_id_map_get(const panzer_id_map *map, panzer_entity_id_t old);

// Frees it.
void panzer_id_map_free(panzer_id_map *map);

// Records a room to a file, until the room closes or is recorded to another. It fails with PANZER_IO if
// the file cannot be written or has anything in it.
panzer_status_t panzer_server_record(panzer_server *server,
                                     panzer_text_t room,
                                     panzer_text_t path);

// Reads the header at `path`. NULL on failure.
panzer_schema *panzer_schema_load(panzer_text_t path);

// Reads a header of `size` bytes from memory. Errors call it `name`, or "schema.h" if that is
// NULL. NULL on failure.
panzer_schema *panzer_schema_parse(panzer_text_t name, const void *header, size_t size);

// The built-in schema, which `panzer serve` uses when it is given none.
panzer_schema *panzer_schema_tanks(void);

// Fills a struct with each field's @default, or else 0.
panzer_status_t panzer_schema_defaults(const panzer_schema *schema,
                                       panzer_text_t kind,
                                       void *state,
                                       size_t size);

// Frees a schema. Clients and servers keep their own copy.
void panzer_schema_free(panzer_schema *schema);

// Listens on `address`, such as ":2809". Port 0 takes any that is free. `config` may be
// NULL. NULL on failure.
panzer_server *panzer_server_bind(panzer_text_t address,
                                  const panzer_schema *schema,
                                  const panzer_config *config);

// Receives, passes on what clients did before the last call, and sends. It never blocks.
panzer_status_t panzer_server_update(panzer_server *server);

// Sleeps until the next update is worth it: 1 to 13 ms, or up to 50 ms while there are no clients.
// It wakes for a STEP. On a virtual network it lets that time pass instead.
panzer_status_t panzer_server_wait(panzer_server *server);

// Asks for a STEP event every so many seconds, from 0.001 to a day, and returns the timer that
// those name. After a stall, at most a quarter of a second is made up. 0 on failure.
panzer_timer_id_t panzer_server_every(panzer_server *server, double seconds);

// Ends a timer's steps at once.
panzer_status_t panzer_server_cancel(panzer_server *server, panzer_timer_id_t timer);

// Keeps a client from getting the entity of its TAKE_REQUEST, if called before the next poll.
panzer_status_t panzer_server_refuse_take(panzer_server *server,
                                          panzer_entity_id_t id,
                                          panzer_client_id_t client);

// Fills `event` with the next thing that happened, or returns false if there is none.
bool panzer_server_poll_event(panzer_server *server, panzer_event *event);

// Keeps a client's game event from the other clients, if called before the next update.
panzer_status_t panzer_server_drop_event(panzer_server *server, const panzer_event *event);

// Sends an @event to one client.
panzer_status_t panzer_server_send_to_client(panzer_server *server,
                                             panzer_client_id_t client,
                                             panzer_text_t kind,
                                             const void *contents,
                                             size_t size);

// Sends an @event to everyone in a room.
panzer_status_t panzer_server_send_to_room(panzer_server *server,
                                           panzer_text_t room,
                                           panzer_text_t kind,
                                           const void *contents,
                                           size_t size);

// Sends an @event to everyone who has an entity in view, its owner included.
panzer_status_t panzer_server_send_near(panzer_server *server,
                                        panzer_entity_id_t id,
                                        panzer_text_t kind,
                                        const void *contents,
                                        size_t size);

// Writes the name of the room at `index`, from 0 to below the figure "rooms", and returns the
// length.
int32_t panzer_server_room(const panzer_server *server, size_t index, char *text, size_t capacity);

// Writes the address that it listens on, with its port, and returns the length.
int32_t panzer_server_address(const panzer_server *server, char *text, size_t capacity);

// Writes what players connect to, which names the server's key, and returns the length.
int32_t panzer_server_invite(const panzer_server *server, char *text, size_t capacity);

// Writes what players connect to through its "relay", which is empty until the relay has answered,
// and returns the length.
int32_t panzer_server_code(const panzer_server *server, char *text, size_t capacity);

// Writes the address of its "monitor", which is empty if it has none, and returns the length.
int32_t panzer_server_monitor_address(const panzer_server *server, char *text, size_t capacity);

// Seconds of server time at the last update.
double panzer_server_time(const panzer_server *server);

// How far clients see, or 0 if there is no limit.
double panzer_server_view_radius(const panzer_server *server);

// One of its figures, such as "clients" or "bytes_out". NaN on failure.
double panzer_server_stat(const panzer_server *server, panzer_text_t name);

// Stops admitting clients, and disconnects all with this reason. Keep updating until it is
// empty, which takes at most two seconds, or free it.
panzer_status_t panzer_server_shut_down(panzer_server *server, panzer_text_t reason);

// Whether nobody is in the server, or on the way in or out.
bool panzer_server_is_empty(const panzer_server *server);

// Shuts a server down, waits up to 0.4 s for clients in other processes to hear, and frees it.
void panzer_server_free(panzer_server *server);

// Signs a token that lets `player` join a server with this "token_secret" for `lifetime` seconds:
// only `room`, or any if that is NULL. It writes the token, and returns the length.
int32_t panzer_issue_token(const void *secret,
                           size_t secret_size,
                           panzer_text_t player,
                           panzer_text_t room,
                           double lifetime,
                           char *text,
                           size_t capacity);

// Lets in a client that has made a JOIN_REQUEST.
panzer_status_t panzer_server_accept(panzer_server *server, panzer_client_id_t client);

// Refuses a client's JOIN_REQUEST, and tells it the reason. One that asked to change room stays
// where it is.
panzer_status_t panzer_server_deny(panzer_server *server,
                                   panzer_client_id_t client,
                                   panzer_text_t reason);

// Disconnects a client, even one that waits for approval, and tells it the reason.
panzer_status_t panzer_server_kick(panzer_server *server,
                                   panzer_client_id_t client,
                                   panzer_text_t reason);

// Lists the clients in a room, or in all rooms if `room` is NULL.
int32_t panzer_server_clients(const panzer_server *server,
                              panzer_text_t room,
                              panzer_client_id_t *clients,
                              size_t capacity);

// Writes a client's "room", "address" or "player" (which is empty without a token), and returns
// the length.
int32_t panzer_server_client_text(const panzer_server *server,
                                  panzer_client_id_t client,
                                  panzer_text_t name,
                                  char *text,
                                  size_t capacity);

// A figure of a client's link, as for panzer_client_stat, or its "budget_pressure": the share
// of its recent packets that had no room for all that was due. NaN on failure.
double panzer_server_client_stat(const panzer_server *server,
                                 panzer_client_id_t client,
                                 panzer_text_t name);

// The version of the schema that a client plays at, or 0 if there is no such client.
uint16_t panzer_server_client_schema_version(const panzer_server *server,
                                             panzer_client_id_t client);

// Lists the entities that a client owns, longest owned first.
int32_t panzer_server_client_owned(const panzer_server *server,
                                   panzer_client_id_t client,
                                   panzer_entity_id_t *ids,
                                   size_t capacity);

// Lists the entities that a client has in view, its own included.
int32_t panzer_server_client_in_view(const panzer_server *server,
                                     panzer_client_id_t client,
                                     panzer_entity_id_t *ids,
                                     size_t capacity);

// Writes the centre of a client's view as three numbers, or returns false if it has none.
bool panzer_server_client_view_centre(const panzer_server *server,
                                      panzer_client_id_t client,
                                      double *xyz);

// Makes an entity that the server owns, and returns its id. 0 on failure.
panzer_entity_id_t panzer_server_spawn(panzer_server *server,
                                       panzer_text_t room,
                                       panzer_text_t kind,
                                       const void *state,
                                       size_t size);

// Says what any entity is like as of the last update. For a client's entity, get it, change it
// and set it within one tick: its owner keeps the fields that you left alone.
panzer_status_t panzer_server_set(panzer_server *server,
                                  panzer_entity_id_t id,
                                  panzer_text_t kind,
                                  const void *state,
                                  size_t size);

// Like panzer_server_set, but clients see it snap there, however near.
panzer_status_t panzer_server_teleport(panzer_server *server,
                                       panzer_entity_id_t id,
                                       panzer_text_t kind,
                                       const void *state,
                                       size_t size);

// Says that what is set from here to the next update was true this many seconds ago, at most 1.
// Rules with a fixed step of their own give the time left over.
panzer_status_t panzer_server_as_of(panzer_server *server, double seconds_ago);

// Gives an entity to a client in its room, or with 0 to the server.
panzer_status_t panzer_server_transfer(panzer_server *server,
                                       panzer_entity_id_t id,
                                       panzer_client_id_t owner);

// Removes any entity.
panzer_status_t panzer_server_despawn(panzer_server *server, panzer_entity_id_t id);

// Lists the entities in a room: those of one kind, or all if `kind` is NULL.
int32_t panzer_server_entities(const panzer_server *server,
                               panzer_text_t room,
                               panzer_text_t kind,
                               panzer_entity_id_t *ids,
                               size_t capacity);

// Copies out an entity. One that the server simulates has its true state, and any other is predicted
// to be so now. While a tick is out, it is as it was when that began.
panzer_status_t panzer_server_get(const panzer_server *server,
                                  panzer_entity_id_t id,
                                  panzer_text_t kind,
                                  void *state,
                                  size_t size);

// Copies out an entity as its owner last reported it.
panzer_status_t panzer_server_newest(const panzer_server *server,
                                     panzer_entity_id_t id,
                                     panzer_text_t kind,
                                     void *state,
                                     size_t size);

// The name of an entity's struct, which lasts as long as the server. NULL if there is no entity.
const char *panzer_server_kind(const panzer_server *server, panzer_entity_id_t id);

// An entity's owner. 0 if that is the server, or if there is no such entity.
panzer_client_id_t panzer_server_owner(const panzer_server *server, panzer_entity_id_t id);

// Writes an entity's @position as three numbers, or returns false if it has none.
bool panzer_server_position(const panzer_server *server, panzer_entity_id_t id, double *xyz);

// Writes the name of the room that an entity is in, and returns the length.
int32_t panzer_server_room_of(const panzer_server *server,
                              panzer_entity_id_t id,
                              char *text,
                              size_t capacity);

// Copies out an entity where the sender of a game event had it on screen when it sent the event.
// PANZER_NO_SUCH_ENTITY if it was not in view. Call it in the tick in which the event comes.
// Positions are rounded, so allow a margin when checking a claimed hit.
panzer_status_t panzer_server_as_seen(const panzer_server *server,
                                      const panzer_event *event,
                                      panzer_entity_id_t id,
                                      panzer_text_t kind,
                                      void *state,
                                      size_t size);

// Lists what the sender of a game event had in view: entities of one kind, or all if `kind` is
// NULL.
int32_t panzer_server_all_as_seen(const panzer_server *server,
                                  const panzer_event *event,
                                  panzer_text_t kind,
                                  panzer_entity_id_t *ids,
                                  size_t capacity);

// Why the last call that failed on this thread did so. The text lasts until the next failure.
const char *panzer_last_error(void);

// The status of the last call that failed on this thread, for calls that return something else.
panzer_status_t panzer_last_status(void);

// Moves a sphere of `radius`, or with 0 a ray, between two points. Returns the share of the way,
// from 0 to 1, at which it first touches a sphere, or -1 for a miss. A point is three numbers.
double panzer_sweep_hits_sphere(const double *from,
                                const double *to,
                                double radius,
                                const double *centre,
                                double target_radius);

// Like panzer_sweep_hits_sphere, against a box. `half_size` is three numbers. `rotation` is a
// quaternion, as x, y, z and w, or NULL for none.
double panzer_sweep_hits_box(const double *from,
                             const double *to,
                             double radius,
                             const double *centre,
                             const double *half_size,
                             const double *rotation);

// Writes `size` bytes that a player may have chosen as valid UTF-8, cut between characters to fit,
// and returns the whole length. What is not UTF-8, and any NUL, becomes U+FFFD. For a text field,
// `size` is its strnlen.
int32_t panzer_text(const void *source, size_t size, char *text, size_t capacity);

// An empty tick, to poll into as often as you like.
panzer_tick *panzer_tick_new(void);

// Says that the program moves a @simulated kind. From then on, poll for ticks after each update
// until there are none: only that ends the update.
panzer_status_t panzer_client_simulate(panzer_client *client, panzer_text_t kind);

// Like panzer_client_simulate, for `count` kinds that push each other. Each tick has all of their
// entities. The kinds must be @authoritative, at one rate.
panzer_status_t panzer_client_simulate_together(panzer_client *client,
                                                const panzer_text_t *kinds,
                                                size_t count);

// Takes back the last tick, and fills `tick` with the next, or returns false if there is none.
bool panzer_client_poll_tick(panzer_client *client, panzer_tick *tick);

// Like panzer_client_simulate.
panzer_status_t panzer_server_simulate(panzer_server *server, panzer_text_t kind);

// Like panzer_client_simulate_together. Each tick is for one room.
panzer_status_t panzer_server_simulate_together(panzer_server *server,
                                                const panzer_text_t *kinds,
                                                size_t count);

// Like panzer_client_poll_tick. After panzer_server_rewind, it gives the ticks of that instead.
bool panzer_server_poll_tick(panzer_server *server, panzer_tick *tick);

// Starts to run again what the sender of a game event saw of a simulated entity. Poll for ticks
// until there are none, and then call panzer_server_as_seen, which otherwise dead reckons it.
panzer_status_t panzer_server_rewind(panzer_server *server,
                                     const panzer_event *event,
                                     panzer_entity_id_t id);

// Its entity. 0 if it has several kinds.
panzer_entity_id_t panzer_tick_entity(const panzer_tick *tick);

// The name of its entity's struct, or of the first kind that is simulated together. It lasts until the
// tick is filled again or freed. NULL if it has never been filled.
const char *panzer_tick_kind(const panzer_tick *tick);

// When it begins, in seconds of server time. It is the same at every end that runs it.
double panzer_tick_time(const panzer_tick *tick);

// Its length in seconds.
double panzer_tick_dt(const panzer_tick *tick);

// Whether this end has run it before.
bool panzer_tick_is_replay(const panzer_tick *tick);

// False only if its entities are exactly as the last tick for this room left them, but for their inputs.
// Otherwise a physics engine must be given their state again.
bool panzer_tick_is_rewound(const panzer_tick *tick);

// The name of its room, or NULL if it has been taken back. It lasts until the next poll.
const char *panzer_tick_room(const panzer_tick *tick);

// Copies out its one entity, as it is when the tick begins.
panzer_status_t panzer_tick_get(const panzer_tick *tick,
                                panzer_text_t kind,
                                void *state,
                                size_t size);

// Says what its one entity is like when the tick ends. Only motion and @carried fields may differ.
panzer_status_t panzer_tick_set(panzer_tick *tick,
                                panzer_text_t kind,
                                const void *state,
                                size_t size);

// Lists its entities in order of id: those of one kind, or all if `kind` is NULL.
int32_t panzer_tick_entities(const panzer_tick *tick,
                             panzer_text_t kind,
                             panzer_entity_id_t *ids,
                             size_t capacity);

// Like panzer_tick_get, for any of its entities.
panzer_status_t panzer_tick_get_entity(const panzer_tick *tick,
                                       panzer_entity_id_t id,
                                       panzer_text_t kind,
                                       void *state,
                                       size_t size);

// Like panzer_tick_set, for any of its entities.
panzer_status_t panzer_tick_set_entity(panzer_tick *tick,
                                       panzer_entity_id_t id,
                                       panzer_text_t kind,
                                       const void *state,
                                       size_t size);

// Emits a @server event. The rules and the event's audience get it exactly once, however often the tick
// is replayed.
panzer_status_t panzer_tick_emit(panzer_tick *tick,
                                 panzer_text_t kind,
                                 const void *event,
                                 size_t size);

// Frees a tick.
void panzer_tick_free(panzer_tick *tick);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PANZER_H */
