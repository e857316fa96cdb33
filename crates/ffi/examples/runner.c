/* One function moves a runner at both ends, and the server is the judge. Usage: runner runner.h */

#include <stdio.h>

#include "panzer.h"
#include "runner.h"

#define WALL 2

static void move(panzer_tick *tick) {
    runner it;
    if (panzer_tick_get(tick, PANZER_STRUCT(runner, &it)) != PANZER_OK) return;
    it.x += 5 * it.run * (float)panzer_tick_dt(tick);
    if (it.x > WALL) it.x = WALL;
    panzer_tick_set(tick, PANZER_STRUCT(runner, &it));
}

int main(int argc, char **argv) {
    char address[64];
    panzer_schema *schema = panzer_schema_load(argc > 1 ? argv[1] : "runner.h");
    panzer_server *server = schema ? panzer_server_bind("127.0.0.1:0", schema, NULL) : NULL;
    if (!server || panzer_server_address(server, address, sizeof address) <= 0) {
        fprintf(stderr, "%s\n", panzer_last_error());
        return 1;
    }
    panzer_client *client = panzer_client_connect(address, schema, NULL);
    panzer_server_simulate(server, "runner");
    panzer_client_simulate(client, "runner");

    panzer_tick *tick = panzer_tick_new();
    panzer_event *event = panzer_event_new();
    photo finish = {0};
    runner me = {0}, seen = {0};
    while (seen.x < WALL && panzer_server_time(server) < 60) {
        panzer_client_update(client);
        while (panzer_client_poll_tick(client, tick)) move(tick);
        while (panzer_client_poll_event(client, event)) {
            if (panzer_event_type(event) != PANZER_EVENT_ENTERED) continue;
            finish.target = panzer_event_entity(event);
            me.run = 1;
            panzer_client_set(client, finish.target, PANZER_STRUCT(runner, &me));
        }
        if (panzer_client_get(client, finish.target, PANZER_STRUCT(runner, &me)) == PANZER_OK && me.x == WALL) {
            panzer_client_send(client, PANZER_STRUCT(photo, &finish));
        }

        panzer_server_update(server);
        while (panzer_server_poll_tick(server, tick)) move(tick);
        while (panzer_server_poll_event(server, event)) {
            if (panzer_event_type(event) == PANZER_EVENT_JOINED) {
                /* The rules spawn each player, so no client chooses where it starts. */
                runner start = {0};
                panzer_entity_id_t body = panzer_server_spawn(server, "lobby", PANZER_STRUCT(runner, &start));
                panzer_server_transfer(server, body, panzer_event_client(event));
            }
            if (panzer_event_type(event) != PANZER_EVENT_GAME) continue;
            panzer_server_rewind(server, event, finish.target);
            while (panzer_server_poll_tick(server, tick)) move(tick);
            panzer_server_as_seen(server, event, finish.target, PANZER_STRUCT(runner, &seen));
        }
        panzer_server_wait(server);
    }
    printf("the server saw it at the wall: %.2f\n", seen.x);

    panzer_event_free(event);
    panzer_tick_free(tick);
    panzer_client_free(client);
    panzer_server_free(server);
    panzer_schema_free(schema);
}
