// A test of a server's rules on a virtual network: two players want one chest. Run it in this folder.

#include <stdio.h>

#include "chest.h"
#include "panzer.h"

static panzer_network *network;
static panzer_server *server;
static panzer_client *alice, *bob;
static panzer_event *event;
static int steps;

static void rule(void) {
    panzer_server_update(server);
    while (panzer_server_poll_event(server, event)) {
        panzer_client_id_t client = panzer_event_client(event);
        steps += panzer_event_type(event) == PANZER_EVENT_STEP;
        if (panzer_event_type(event) == PANZER_EVENT_TAKE_REQUEST && client == panzer_client_id(bob)) {
            panzer_server_refuse_take(server, panzer_event_entity(event), client);
        }
    }
}

static void play_a_second(void) {
    for (int frame = 0; frame < 60; frame++) {
        panzer_network_advance(network, 1.0 / 60);
        panzer_client_update(alice);
        panzer_client_update(bob);
        while (panzer_client_poll_event(bob, event)) {
            if (panzer_event_type(event) == PANZER_EVENT_REFUSED) puts("Bob was refused");
        }
        panzer_client_rooms(bob);
        rule();
    }
}

int main(void) {
    panzer_schema *schema = panzer_schema_load("chest.h");
    panzer_config *rules = panzer_config_new(), *player = panzer_config_new();
    network = panzer_network_new(1);
    event = panzer_event_new();
    panzer_config_set_network(rules, network);
    panzer_config_set_number(rules, "list_rooms", true);
    panzer_config_set_network(player, network);
    panzer_config_set_text(player, "link", "broadband");
    server = panzer_server_bind("127.0.0.1:2809", schema, rules);
    alice = panzer_client_connect("127.0.0.1:2809", schema, player);
    bob = panzer_client_connect("127.0.0.1:2809", schema, player);
    panzer_server_every(server, 1.0 / 30);

    chest locked = {.code = 42}, hers, his;
    panzer_entity_id_t id = panzer_server_spawn(server, "lobby", PANZER_STRUCT(chest, &locked));
    play_a_second();
    panzer_client_take(bob, id);
    panzer_client_take(alice, id);
    play_a_second();
    panzer_client_get(alice, id, PANZER_STRUCT(chest, &hers));
    panzer_client_get(bob, id, PANZER_STRUCT(chest, &his));
    printf("Alice reads the code %d, and Bob %d\n", hers.code, his.code);

    char room[65];
    panzer_client_change_room(bob, "cave");
    play_a_second();
    panzer_client_room(bob, room, sizeof room);
    printf("Bob is in %s, one of %d rooms\n%d steps\n", room, panzer_client_rooms(bob), steps);

    panzer_client_free(alice);
    panzer_client_free(bob);
    panzer_server_free(server);
    panzer_event_free(event);
    panzer_config_free(player);
    panzer_config_free(rules);
    panzer_network_free(network);
    panzer_schema_free(schema);
}
