-- Generated from the native library's source; do not edit.

---@class panzer.ClientEvents
---@field GAME panzer.BuiltIn
---@field JOINED panzer.BuiltIn
---@field DESPAWNED panzer.BuiltIn
---@field ENTERED panzer.BuiltIn
---@field EXITED panzer.BuiltIn
---@field TRANSFERRED panzer.BuiltIn
---@field CORRECTED panzer.BuiltIn
---@field RECONNECTING panzer.BuiltIn
---@field RECONNECTED panzer.BuiltIn
---@field DISCONNECTED panzer.BuiltIn
---@field REFUSED panzer.BuiltIn
---@field SIMULATION_FAILED panzer.BuiltIn
---@field LEADER panzer.BuiltIn
---@field ROOM_CHANGED panzer.BuiltIn
---@field ROOM_REFUSED panzer.BuiltIn
---@field REJOINED panzer.BuiltIn
---@field REPLIED panzer.BuiltIn

---@class panzer.ServerEvents
---@field GAME panzer.BuiltIn
---@field JOINED panzer.BuiltIn
---@field DESPAWNED panzer.BuiltIn
---@field JOIN_REQUEST panzer.BuiltIn
---@field LEFT panzer.BuiltIn
---@field SPAWNED panzer.BuiltIn
---@field TOO_FAST panzer.BuiltIn
---@field ROOM_OPENED panzer.BuiltIn
---@field ROOM_CLOSED panzer.BuiltIn
---@field LEAVING panzer.BuiltIn
---@field SIMULATION_FAILED panzer.BuiltIn
---@field LEADER panzer.BuiltIn
---@field TAKE_REQUEST panzer.BuiltIn
---@field STEP panzer.BuiltIn
---@field REJOINED panzer.BuiltIn
---@field ROOM_LOADED panzer.BuiltIn

return { version = "0.2.0", c = [[
typedef struct panzer_bytes panzer_bytes;
typedef struct panzer_client panzer_client;
typedef struct panzer_config panzer_config;
typedef struct panzer_event panzer_event;
typedef struct panzer_id_map panzer_id_map;
typedef struct panzer_network panzer_network;
typedef struct panzer_room panzer_room;
typedef struct panzer_schema panzer_schema;
typedef struct panzer_server panzer_server;
typedef struct panzer_tick panzer_tick;
typedef const char *panzer_text_t;
typedef int32_t panzer_status_t;
typedef uint64_t panzer_entity_id_t;
typedef uint32_t panzer_client_id_t;
typedef int32_t panzer_event_type_t;
typedef uint32_t panzer_timer_id_t;
typedef uint64_t panzer_request_id_t;
typedef uint32_t panzer_layers_t;
typedef int32_t panzer_visibility_t;
static const int PANZER_EVENT_NONE = 0;
static const int PANZER_EVENT_GAME = 1;
static const int PANZER_EVENT_JOINED = 2;
static const int PANZER_EVENT_DESPAWNED = 3;
static const int PANZER_EVENT_ENTERED = 4;
static const int PANZER_EVENT_EXITED = 5;
static const int PANZER_EVENT_TRANSFERRED = 6;
static const int PANZER_EVENT_CORRECTED = 7;
static const int PANZER_EVENT_RECONNECTING = 8;
static const int PANZER_EVENT_RECONNECTED = 9;
static const int PANZER_EVENT_DISCONNECTED = 10;
static const int PANZER_EVENT_JOIN_REQUEST = 11;
static const int PANZER_EVENT_LEFT = 12;
static const int PANZER_EVENT_SPAWNED = 13;
static const int PANZER_EVENT_TOO_FAST = 14;
static const int PANZER_EVENT_ROOM_OPENED = 15;
static const int PANZER_EVENT_ROOM_CLOSED = 16;
static const int PANZER_EVENT_LEAVING = 17;
static const int PANZER_EVENT_REFUSED = 18;
static const int PANZER_EVENT_SIMULATION_FAILED = 19;
static const int PANZER_EVENT_LEADER = 20;
static const int PANZER_EVENT_TAKE_REQUEST = 21;
static const int PANZER_EVENT_STEP = 22;
static const int PANZER_EVENT_ROOM_CHANGED = 23;
static const int PANZER_EVENT_ROOM_REFUSED = 24;
static const int PANZER_EVENT_REJOINED = 25;
static const int PANZER_EVENT_REPLIED = 26;
static const int PANZER_EVENT_ROOM_LOADED = 27;
static const int PANZER_DEFAULT_LAYER = 1;
static const int PANZER_BY_LAYERS = 0;
static const int PANZER_VISIBLE = 1;
static const int PANZER_HIDDEN = 2;
static const int PANZER_OK = 0;
static const int PANZER_INVALID = -1;
static const int PANZER_BAD_SCHEMA = -2;
static const int PANZER_LIMIT = -3;
static const int PANZER_NOT_JOINED = -4;
static const int PANZER_NO_SUCH_ENTITY = -5;
static const int PANZER_NO_SUCH_CLIENT = -6;
static const int PANZER_NOT_OWNER = -7;
static const int PANZER_IO = -8;
static const int PANZER_PANIC = -9;
static const int PANZER_NO_SUCH_ROOM = -10;
static const int PANZER_TOO_NEW = -11;
const char *panzer_version(void);
const void *panzer_bytes_data(const panzer_bytes *bytes);
size_t panzer_bytes_size(const panzer_bytes *bytes);
void panzer_bytes_free(panzer_bytes *bytes);
panzer_client *panzer_client_connect(panzer_text_t address,
                                     const panzer_schema *schema,
                                     const panzer_config *config);
panzer_status_t panzer_client_update(panzer_client *client);
bool panzer_client_poll_event(panzer_client *client, panzer_event *event);
panzer_status_t panzer_client_send(panzer_client *client,
                                   panzer_text_t kind,
                                   const void *contents,
                                   size_t size);
panzer_status_t panzer_client_set_smoothing(panzer_client *client,
                                            panzer_text_t kind,
                                            panzer_text_t mode,
                                            double delay);
panzer_status_t panzer_client_set_view_entity(panzer_client *client, panzer_entity_id_t id);
panzer_status_t panzer_client_set_view_point(panzer_client *client, double x, double y, double z);
panzer_status_t panzer_client_set_link(panzer_client *client, panzer_text_t link);
int32_t panzer_client_text(const panzer_client *client,
                           panzer_text_t name,
                           char *text,
                           size_t capacity);
panzer_client_id_t panzer_client_id(const panzer_client *client);
int32_t panzer_client_room(const panzer_client *client, char *text, size_t capacity);
uint16_t panzer_client_schema_version(const panzer_client *client);
double panzer_client_view_radius(const panzer_client *client);
double panzer_client_server_time(const panzer_client *client);
double panzer_client_stat(const panzer_client *client, panzer_text_t name);
panzer_status_t panzer_client_close(panzer_client *client);
bool panzer_client_close_and_wait(panzer_client *client);
void panzer_client_free(panzer_client *client);
panzer_entity_id_t panzer_client_spawn(panzer_client *client,
                                       panzer_text_t kind,
                                       const void *state,
                                       size_t size);
panzer_status_t panzer_client_set(panzer_client *client,
                                  panzer_entity_id_t id,
                                  panzer_text_t kind,
                                  const void *state,
                                  size_t size);
panzer_status_t panzer_client_teleport(panzer_client *client,
                                       panzer_entity_id_t id,
                                       panzer_text_t kind,
                                       const void *state,
                                       size_t size);
panzer_status_t panzer_client_as_of(panzer_client *client, double seconds_ago);
panzer_status_t panzer_client_despawn(panzer_client *client, panzer_entity_id_t id);
panzer_status_t panzer_client_take(panzer_client *client, panzer_entity_id_t id);
panzer_status_t panzer_client_release(panzer_client *client, panzer_entity_id_t id);
int32_t panzer_client_entities(const panzer_client *client,
                               panzer_text_t kind,
                               panzer_entity_id_t *ids,
                               size_t capacity);
int32_t panzer_client_owned(const panzer_client *client,
                            panzer_text_t kind,
                            panzer_entity_id_t *ids,
                            size_t capacity);
panzer_status_t panzer_client_get(const panzer_client *client,
                                  panzer_entity_id_t id,
                                  panzer_text_t kind,
                                  void *state,
                                  size_t size);
panzer_status_t panzer_client_newest(const panzer_client *client,
                                     panzer_entity_id_t id,
                                     panzer_text_t kind,
                                     void *state,
                                     size_t size);
const char *panzer_client_kind(const panzer_client *client, panzer_entity_id_t id);
panzer_client_id_t panzer_client_owner(const panzer_client *client, panzer_entity_id_t id);
bool panzer_client_position(const panzer_client *client, panzer_entity_id_t id, double *xyz);
panzer_config *panzer_config_new(void);
panzer_status_t panzer_config_set_number(panzer_config *config, panzer_text_t name, double value);
panzer_status_t panzer_config_set_text(panzer_config *config,
                                       panzer_text_t name,
                                       panzer_text_t value);
panzer_status_t panzer_config_set_bytes(panzer_config *config,
                                        panzer_text_t name,
                                        const void *value,
                                        size_t size);
panzer_status_t panzer_config_set_texts(panzer_config *config,
                                        panzer_text_t name,
                                        const panzer_text_t *texts,
                                        size_t count);
panzer_status_t panzer_config_set_network(panzer_config *config, const panzer_network *network);
void panzer_config_free(panzer_config *config);
panzer_event *panzer_event_new(void);
panzer_event_type_t panzer_event_type(const panzer_event *event);
panzer_entity_id_t panzer_event_entity(const panzer_event *event);
panzer_client_id_t panzer_event_client(const panzer_event *event);
panzer_timer_id_t panzer_event_timer(const panzer_event *event);
panzer_request_id_t panzer_event_request(const panzer_event *event);
const char *panzer_event_text(const panzer_event *event, panzer_text_t name);
double panzer_event_time(const panzer_event *event);
panzer_status_t panzer_event_get(const panzer_event *event,
                                 panzer_text_t kind,
                                 void *contents,
                                 size_t size);
void panzer_event_free(panzer_event *event);
int32_t panzer_internal_closest(panzer_text_t word,
                                panzer_text_t names,
                                char *text,
                                size_t capacity);
int32_t panzer_internal_layout(const panzer_schema *schema, char *text, size_t capacity);
uint8_t *panzer_internal_tick(panzer_tick *tick, double *numbers, size_t capacity);
void panzer_internal_tick_fail(panzer_tick *tick);
const char *panzer_internal_rewound_kind(panzer_server *server);
double panzer_internal_client_changed(panzer_client *client);
double panzer_internal_server_changed(panzer_server *server);
void panzer_internal_handle_join_requests(panzer_server *server, bool handles);
panzer_layers_t panzer_server_layer(panzer_server *server, panzer_text_t name);
panzer_status_t panzer_server_set_kind_layers(panzer_server *server,
                                              panzer_text_t kind,
                                              panzer_layers_t layers);
panzer_status_t panzer_server_set_entity_layers(panzer_server *server,
                                                panzer_entity_id_t id,
                                                panzer_layers_t layers);
panzer_status_t panzer_server_set_client_layers(panzer_server *server,
                                                panzer_client_id_t client,
                                                panzer_layers_t layers);
panzer_status_t panzer_server_set_visibility(panzer_server *server,
                                             panzer_client_id_t client,
                                             panzer_entity_id_t id,
                                             panzer_visibility_t visibility);
panzer_network *panzer_network_new(uint64_t seed);
panzer_status_t panzer_network_advance(const panzer_network *network, double seconds);
double panzer_network_time(const panzer_network *network);
void panzer_network_free(panzer_network *network);
panzer_client *panzer_replay_open(const void *recording, size_t size, const panzer_schema *schema);
panzer_client *panzer_client_replay(const panzer_client *client);
panzer_status_t panzer_replay_seek(panzer_client *replay, double seconds);
panzer_status_t panzer_replay_set_speed(panzer_client *replay, double factor);
panzer_status_t panzer_replay_set_step(panzer_client *replay, double seconds);
double panzer_replay_time(const panzer_client *replay);
double panzer_replay_duration(const panzer_client *replay);
panzer_bytes *panzer_replay_save(const panzer_client *replay);
panzer_request_id_t panzer_client_request(panzer_client *client,
                                          panzer_text_t kind,
                                          const void *contents,
                                          size_t size);
panzer_status_t panzer_server_reply(panzer_server *server,
                                    const panzer_event *event,
                                    panzer_text_t kind,
                                    const void *contents,
                                    size_t size);
panzer_status_t panzer_server_refuse(panzer_server *server,
                                     const panzer_event *event,
                                     panzer_text_t reason);
int32_t panzer_room_number(const panzer_room *room, panzer_text_t name);
const char *panzer_room_info(const panzer_room *room, panzer_text_t key);
const char *panzer_room_info_key(const panzer_room *room, size_t index);
void panzer_room_free(panzer_room *room);
panzer_status_t panzer_client_change_room(panzer_client *client, panzer_text_t room);
panzer_status_t panzer_client_change_room_with_password(panzer_client *client,
                                                        panzer_text_t room,
                                                        panzer_text_t password);
panzer_status_t panzer_client_quick_join(panzer_client *client,
                                         const panzer_text_t *texts,
                                         size_t count);
int32_t panzer_client_ticket(panzer_client *client, char *text, size_t capacity);
panzer_client_id_t panzer_client_leader(const panzer_client *client);
int32_t panzer_client_rooms(panzer_client *client);
int32_t panzer_client_rooms_name(panzer_client *client, size_t index, char *text, size_t capacity);
int32_t panzer_client_rooms_clients(panzer_client *client, size_t index);
panzer_room *panzer_client_rooms_get(panzer_client *client, size_t index);
panzer_room *panzer_server_get_room(const panzer_server *server, panzer_text_t room);
panzer_status_t panzer_server_open_room(panzer_server *server,
                                        panzer_text_t room,
                                        const panzer_config *options);
panzer_status_t panzer_server_set_room(panzer_server *server,
                                       panzer_text_t room,
                                       const panzer_config *options);
panzer_status_t panzer_server_close_room(panzer_server *server,
                                         panzer_text_t room,
                                         panzer_text_t reason);
panzer_status_t panzer_server_drain(panzer_server *server);
bool panzer_server_is_draining(const panzer_server *server);
panzer_status_t panzer_server_change_room(panzer_server *server,
                                          panzer_client_id_t client,
                                          panzer_text_t room);
panzer_client_id_t panzer_server_leader(const panzer_server *server, panzer_text_t room);
panzer_bytes *panzer_server_save(const panzer_server *server, panzer_text_t room);
panzer_status_t panzer_server_load(panzer_server *server,
                                   panzer_text_t room,
                                   const void *save,
                                   size_t size);
panzer_id_map *panzer_server_load_renumbered(panzer_server *server,
                                             panzer_text_t room,
                                             const void *save,
                                             size_t size);
int32_t panzer_id_map_old_ids(const panzer_id_map *map, panzer_entity_id_t *ids, size_t capacity);
panzer_entity_id_t panzer_id_map_get(const panzer_id_map *map, panzer_entity_id_t old);
void panzer_id_map_free(panzer_id_map *map);
panzer_status_t panzer_server_record(panzer_server *server, panzer_text_t room, panzer_text_t path);
panzer_schema *panzer_schema_load(panzer_text_t path);
panzer_schema *panzer_schema_parse(panzer_text_t name, const void *header, size_t size);
panzer_schema *panzer_schema_tanks(void);
panzer_status_t panzer_schema_defaults(const panzer_schema *schema,
                                       panzer_text_t kind,
                                       void *state,
                                       size_t size);
void panzer_schema_free(panzer_schema *schema);
panzer_server *panzer_server_bind(panzer_text_t address,
                                  const panzer_schema *schema,
                                  const panzer_config *config);
panzer_status_t panzer_server_update(panzer_server *server);
panzer_status_t panzer_server_wait(panzer_server *server);
panzer_timer_id_t panzer_server_every(panzer_server *server, double seconds);
panzer_status_t panzer_server_cancel(panzer_server *server, panzer_timer_id_t timer);
panzer_status_t panzer_server_refuse_take(panzer_server *server,
                                          panzer_entity_id_t id,
                                          panzer_client_id_t client);
bool panzer_server_poll_event(panzer_server *server, panzer_event *event);
panzer_status_t panzer_server_drop_event(panzer_server *server, const panzer_event *event);
panzer_status_t panzer_server_send_to_client(panzer_server *server,
                                             panzer_client_id_t client,
                                             panzer_text_t kind,
                                             const void *contents,
                                             size_t size);
panzer_status_t panzer_server_send_to_room(panzer_server *server,
                                           panzer_text_t room,
                                           panzer_text_t kind,
                                           const void *contents,
                                           size_t size);
panzer_status_t panzer_server_send_near(panzer_server *server,
                                        panzer_entity_id_t id,
                                        panzer_text_t kind,
                                        const void *contents,
                                        size_t size);
int32_t panzer_server_room(const panzer_server *server, size_t index, char *text, size_t capacity);
int32_t panzer_server_address(const panzer_server *server, char *text, size_t capacity);
int32_t panzer_server_invite(const panzer_server *server, char *text, size_t capacity);
int32_t panzer_server_code(const panzer_server *server, char *text, size_t capacity);
int32_t panzer_server_monitor_address(const panzer_server *server, char *text, size_t capacity);
double panzer_server_time(const panzer_server *server);
double panzer_server_view_radius(const panzer_server *server);
double panzer_server_stat(const panzer_server *server, panzer_text_t name);
panzer_status_t panzer_server_shut_down(panzer_server *server, panzer_text_t reason);
bool panzer_server_is_empty(const panzer_server *server);
void panzer_server_free(panzer_server *server);
int32_t panzer_issue_token(const void *secret,
                           size_t secret_size,
                           panzer_text_t player,
                           panzer_text_t room,
                           double lifetime,
                           char *text,
                           size_t capacity);
panzer_status_t panzer_server_accept(panzer_server *server, panzer_client_id_t client);
panzer_status_t panzer_server_deny(panzer_server *server,
                                   panzer_client_id_t client,
                                   panzer_text_t reason);
panzer_status_t panzer_server_kick(panzer_server *server,
                                   panzer_client_id_t client,
                                   panzer_text_t reason);
int32_t panzer_server_clients(const panzer_server *server,
                              panzer_text_t room,
                              panzer_client_id_t *clients,
                              size_t capacity);
int32_t panzer_server_client_text(const panzer_server *server,
                                  panzer_client_id_t client,
                                  panzer_text_t name,
                                  char *text,
                                  size_t capacity);
double panzer_server_client_stat(const panzer_server *server,
                                 panzer_client_id_t client,
                                 panzer_text_t name);
uint16_t panzer_server_client_schema_version(const panzer_server *server,
                                             panzer_client_id_t client);
int32_t panzer_server_client_owned(const panzer_server *server,
                                   panzer_client_id_t client,
                                   panzer_entity_id_t *ids,
                                   size_t capacity);
int32_t panzer_server_client_in_view(const panzer_server *server,
                                     panzer_client_id_t client,
                                     panzer_entity_id_t *ids,
                                     size_t capacity);
bool panzer_server_client_view_centre(const panzer_server *server,
                                      panzer_client_id_t client,
                                      double *xyz);
panzer_entity_id_t panzer_server_spawn(panzer_server *server,
                                       panzer_text_t room,
                                       panzer_text_t kind,
                                       const void *state,
                                       size_t size);
panzer_status_t panzer_server_set(panzer_server *server,
                                  panzer_entity_id_t id,
                                  panzer_text_t kind,
                                  const void *state,
                                  size_t size);
panzer_status_t panzer_server_teleport(panzer_server *server,
                                       panzer_entity_id_t id,
                                       panzer_text_t kind,
                                       const void *state,
                                       size_t size);
panzer_status_t panzer_server_as_of(panzer_server *server, double seconds_ago);
panzer_status_t panzer_server_transfer(panzer_server *server,
                                       panzer_entity_id_t id,
                                       panzer_client_id_t owner);
panzer_status_t panzer_server_despawn(panzer_server *server, panzer_entity_id_t id);
int32_t panzer_server_entities(const panzer_server *server,
                               panzer_text_t room,
                               panzer_text_t kind,
                               panzer_entity_id_t *ids,
                               size_t capacity);
panzer_status_t panzer_server_get(const panzer_server *server,
                                  panzer_entity_id_t id,
                                  panzer_text_t kind,
                                  void *state,
                                  size_t size);
panzer_status_t panzer_server_newest(const panzer_server *server,
                                     panzer_entity_id_t id,
                                     panzer_text_t kind,
                                     void *state,
                                     size_t size);
const char *panzer_server_kind(const panzer_server *server, panzer_entity_id_t id);
panzer_client_id_t panzer_server_owner(const panzer_server *server, panzer_entity_id_t id);
bool panzer_server_position(const panzer_server *server, panzer_entity_id_t id, double *xyz);
int32_t panzer_server_room_of(const panzer_server *server,
                              panzer_entity_id_t id,
                              char *text,
                              size_t capacity);
panzer_status_t panzer_server_as_seen(const panzer_server *server,
                                      const panzer_event *event,
                                      panzer_entity_id_t id,
                                      panzer_text_t kind,
                                      void *state,
                                      size_t size);
int32_t panzer_server_all_as_seen(const panzer_server *server,
                                  const panzer_event *event,
                                  panzer_text_t kind,
                                  panzer_entity_id_t *ids,
                                  size_t capacity);
const char *panzer_last_error(void);
panzer_status_t panzer_last_status(void);
double panzer_sweep_hits_sphere(const double *from,
                                const double *to,
                                double radius,
                                const double *centre,
                                double target_radius);
double panzer_sweep_hits_box(const double *from,
                             const double *to,
                             double radius,
                             const double *centre,
                             const double *half_size,
                             const double *rotation);
int32_t panzer_text(const void *source, size_t size, char *text, size_t capacity);
panzer_tick *panzer_tick_new(void);
panzer_status_t panzer_client_simulate(panzer_client *client, panzer_text_t kind);
panzer_status_t panzer_client_simulate_together(panzer_client *client,
                                                const panzer_text_t *kinds,
                                                size_t count);
bool panzer_client_poll_tick(panzer_client *client, panzer_tick *tick);
panzer_status_t panzer_server_simulate(panzer_server *server, panzer_text_t kind);
panzer_status_t panzer_server_simulate_together(panzer_server *server,
                                                const panzer_text_t *kinds,
                                                size_t count);
bool panzer_server_poll_tick(panzer_server *server, panzer_tick *tick);
panzer_status_t panzer_server_rewind(panzer_server *server,
                                     const panzer_event *event,
                                     panzer_entity_id_t id);
panzer_entity_id_t panzer_tick_entity(const panzer_tick *tick);
const char *panzer_tick_kind(const panzer_tick *tick);
double panzer_tick_time(const panzer_tick *tick);
double panzer_tick_dt(const panzer_tick *tick);
bool panzer_tick_is_replay(const panzer_tick *tick);
bool panzer_tick_is_rewound(const panzer_tick *tick);
const char *panzer_tick_room(const panzer_tick *tick);
panzer_status_t panzer_tick_get(const panzer_tick *tick,
                                panzer_text_t kind,
                                void *state,
                                size_t size);
panzer_status_t panzer_tick_set(panzer_tick *tick,
                                panzer_text_t kind,
                                const void *state,
                                size_t size);
int32_t panzer_tick_entities(const panzer_tick *tick,
                             panzer_text_t kind,
                             panzer_entity_id_t *ids,
                             size_t capacity);
panzer_status_t panzer_tick_get_entity(const panzer_tick *tick,
                                       panzer_entity_id_t id,
                                       panzer_text_t kind,
                                       void *state,
                                       size_t size);
panzer_status_t panzer_tick_set_entity(panzer_tick *tick,
                                       panzer_entity_id_t id,
                                       panzer_text_t kind,
                                       const void *state,
                                       size_t size);
panzer_status_t panzer_tick_emit(panzer_tick *tick,
                                 panzer_text_t kind,
                                 const void *event,
                                 size_t size);
void panzer_tick_free(panzer_tick *tick);
]] }
