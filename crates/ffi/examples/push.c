// One function steps a player and the crates that it pushes, and emits an event. Run it in this folder.

#include <stdio.h>

#include "panzer.h"
#include "push.h"

#define MAX_CRATES 8
#define HOME 4

static void step(panzer_tick *tick) {
    panzer_entity_id_t player, crates[MAX_CRATES];
    int count = panzer_tick_entities(tick, "crate", crates, MAX_CRATES);
    pusher it;
    if (panzer_tick_entities(tick, "pusher", &player, 1) < 1) return;
    panzer_tick_get_entity(tick, player, PANZER_STRUCT(pusher, &it));
    it.x += 5 * it.run * (float)panzer_tick_dt(tick);
    panzer_tick_set_entity(tick, player, PANZER_STRUCT(pusher, &it));

    for (int i = 0; i < count && i < MAX_CRATES; i++) {
        crate box;
        panzer_tick_get_entity(tick, crates[i], PANZER_STRUCT(crate, &box));
        if (box.x < it.x + 1) box.x = it.x + 1;
        if (box.x > HOME && !box.is_home) {
            delivery done = {.crate = crates[i]};
            box.is_home = true;
            panzer_tick_emit(tick, PANZER_STRUCT(delivery, &done));
        }
        panzer_tick_set_entity(tick, crates[i], PANZER_STRUCT(crate, &box));
    }
}

int main(void) {
    panzer_schema *schema = panzer_schema_load("push.h");
    panzer_network *network = panzer_network_new(1);
    panzer_config *rules = panzer_config_new(), *player = panzer_config_new();
    panzer_config_set_network(rules, network);
    panzer_config_set_network(player, network);
    panzer_config_set_text(player, "link", "far");
    panzer_server *server = panzer_server_bind("127.0.0.1:2809", schema, rules);
    panzer_client *client = panzer_client_connect("127.0.0.1:2809", schema, player);
    const char *kinds[] = {"pusher", "crate"};
    panzer_server_simulate_together(server, kinds, 2);
    panzer_client_simulate_together(client, kinds, 2);

    pusher me = {0};
    crate box = {.x = 2};
    panzer_entity_id_t mine = panzer_server_spawn(server, "lobby", PANZER_STRUCT(pusher, &me));
    panzer_server_spawn(server, "lobby", PANZER_STRUCT(crate, &box));

    panzer_tick *tick = panzer_tick_new();
    panzer_event *event = panzer_event_new();
    for (int frame = 0; frame < 300; frame++) {
        panzer_network_advance(network, 1.0 / 60);
        panzer_client_update(client);
        while (panzer_client_poll_tick(client, tick)) step(tick);
        while (panzer_client_poll_event(client, event)) {
            if (panzer_event_type(event) == PANZER_EVENT_GAME) puts("the player hears of it");
        }
        if (panzer_client_get(client, mine, PANZER_STRUCT(pusher, &me)) == PANZER_OK) {
            me.run = 1;
            panzer_client_set(client, mine, PANZER_STRUCT(pusher, &me));
        }

        panzer_server_update(server);
        while (panzer_server_poll_tick(server, tick)) {
            if (panzer_tick_is_rewound(tick)) printf("an engine would load the %s\n", panzer_tick_room(tick));
            step(tick);
        }
        while (panzer_server_poll_event(server, event)) {
            if (panzer_event_type(event) == PANZER_EVENT_JOINED) {
                panzer_server_transfer(server, mine, panzer_event_client(event));
            } else if (panzer_event_type(event) == PANZER_EVENT_GAME) {
                printf("a delivery in the %s\n", panzer_event_text(event, "room"));
            }
        }
    }

    panzer_event_free(event);
    panzer_tick_free(tick);
    panzer_client_free(client);
    panzer_server_free(server);
    panzer_config_free(player);
    panzer_config_free(rules);
    panzer_network_free(network);
    panzer_schema_free(schema);
}
