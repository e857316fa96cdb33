// A player finds a match, buys something, and comes back after its game has ended. Run it in this folder.

#include <stdio.h>

#include "match.h"
#include "panzer.h"

static panzer_network *network;
static panzer_server *server;
static panzer_event *event;
static char ticket[256];

static void rule(void) {
    panzer_server_update(server);
    while (panzer_server_poll_event(server, event)) {
        if (panzer_event_type(event) == PANZER_EVENT_ROOM_OPENED) {
            panzer_config *options = panzer_config_new();
            panzer_config_set_number(options, "max_clients", 2);
            panzer_server_set_room(server, panzer_event_text(event, "room"), options);
            panzer_config_free(options);
        } else if (panzer_event_type(event) == PANZER_EVENT_GAME) {
            buy order;
            panzer_event_get(event, PANZER_STRUCT(buy, &order));
            receipt answer = {.gold = 10 - order.price};
            if (order.price <= 10) panzer_server_reply(server, event, PANZER_STRUCT(receipt, &answer));
            else panzer_server_refuse(server, event, "too dear");
        }
    }
}

static void handle(panzer_client *client) {
    fighter me = {0};
    buy cheap = {.price = 3}, dear = {.price = 30};
    receipt answer;
    switch (panzer_event_type(event)) {
    case PANZER_EVENT_JOINED:
        panzer_client_ticket(client, ticket, sizeof ticket);
        panzer_client_spawn(client, PANZER_STRUCT(fighter, &me));
        panzer_client_request(client, PANZER_STRUCT(buy, &cheap));
        panzer_client_request(client, PANZER_STRUCT(buy, &dear));
        break;
    case PANZER_EVENT_REPLIED:
        printf("request %d: ", (int)panzer_event_request(event));
        if (*panzer_event_text(event, "kind") == 0) puts(panzer_event_text(event, "reason"));
        else if (panzer_event_get(event, PANZER_STRUCT(receipt, &answer)) == PANZER_OK) printf("%d gold\n", answer.gold);
        break;
    case PANZER_EVENT_REJOINED:
        printf("back with %d fighter\n", panzer_client_owned(client, "fighter", NULL, 0));
        break;
    }
}

static void run_game(panzer_schema *schema) {
    const char *wanted[] = {"mode", "duel"};
    panzer_config *config = panzer_config_new();
    panzer_config_set_network(config, network);
    panzer_config_set_texts(config, "quick_join", wanted, 1);
    panzer_config_set_text(config, "ticket", ticket);
    panzer_client *client = panzer_client_connect("127.0.0.1:2809", schema, config);
    for (int frame = 0; frame < 60; frame++) {
        panzer_network_advance(network, 1.0 / 60);
        panzer_client_update(client);
        while (panzer_client_poll_event(client, event)) handle(client);
        rule();
    }
    panzer_client_free(client);
    panzer_config_free(config);
}

int main(void) {
    panzer_schema *schema = panzer_schema_load("match.h");
    panzer_config *config = panzer_config_new();
    network = panzer_network_new(1);
    event = panzer_event_new();
    panzer_config_set_network(config, network);
    server = panzer_server_bind("127.0.0.1:2809", schema, config);
    run_game(schema);
    run_game(schema);

    panzer_room *room = panzer_server_get_room(server, "quick 1");
    printf("a %s for %d\n", panzer_room_info(room, "mode"), panzer_room_number(room, "max_clients"));

    panzer_room_free(room);
    panzer_server_free(server);
    panzer_event_free(event);
    panzer_config_free(config);
    panzer_network_free(network);
    panzer_schema_free(schema);
}
