/* A server and two clients in one process. One runs, the other shoots at what it sees, and the
 * server judges the shot by the shooter's screen. Usage: duel game.h */

#include <stdio.h>
#include <stdlib.h>

#include "game.h"
#include "panzer.h"

static void must(bool succeeded) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", panzer_last_error());
        exit(1);
    }
}

static void judge(panzer_server *server, const panzer_event *event) {
    shot fired;
    panzer_entity_id_t ids[8];
    must(panzer_event_get(event, PANZER_STRUCT(shot, &fired)) == PANZER_OK);
    double from[3] = {fired.x, fired.y, 0}, to[3] = {fired.to_x, fired.to_y, 0};
    int count = panzer_server_all_as_seen(server, event, "player", ids, 8);
    for (int i = 0; i < count && i < 8; i++) {
        player seen, now;
        must(panzer_server_as_seen(server, event, ids[i], PANZER_STRUCT(player, &seen)) == PANZER_OK);
        if (panzer_sweep_hits_sphere(from, to, 0, (double[3]){seen.x, seen.y, 0}, 0.5) >= 0) {
            must(panzer_server_get(server, ids[i], PANZER_STRUCT(player, &now)) == PANZER_OK);
            now.hp = 75;
            must(panzer_server_set(server, ids[i], PANZER_STRUCT(player, &now)) == PANZER_OK);
        }
    }
}

static void shoot_on_sight(panzer_client *client) {
    panzer_entity_id_t id;
    if (panzer_client_entities(client, "player", &id, 1) > 0) {
        player target;
        must(panzer_client_get(client, id, PANZER_STRUCT(player, &target)) == PANZER_OK);
        shot aimed = {target.x, -50, target.x, 50};
        must(panzer_client_send(client, PANZER_STRUCT(shot, &aimed)) == PANZER_OK);
    }
}

int main(int argc, char **argv) {
    char address[64];
    panzer_schema *schema = panzer_schema_load(argc > 1 ? argv[1] : "game.h");
    must(schema);
    panzer_server *server = panzer_server_bind("127.0.0.1:0", schema, NULL);
    must(server && panzer_server_address(server, address, sizeof address) > 0);

    panzer_config *config = panzer_config_new();
    panzer_config_set_text(config, "room", "duel");
    panzer_client *runner = panzer_client_connect(address, schema, config);
    panzer_client *shooter = panzer_client_connect(address, schema, config);
    must(runner && shooter);
    panzer_config_free(config);
    panzer_schema_free(schema);

    panzer_event *event = panzer_event_new();
    panzer_entity_id_t id = 0;
    player me = {.vx = 1, .hp = 100, .name = "Alice"};
    while (me.hp == 100 && panzer_server_time(server) < 60) {
        panzer_client_update(runner);
        while (panzer_client_poll_event(runner, event)) {
            if (panzer_event_type(event) == PANZER_EVENT_JOINED) {
                id = panzer_client_spawn(runner, PANZER_STRUCT(player, &me));
                must(id != 0);
            }
        }
        must(!id || panzer_client_get(runner, id, PANZER_STRUCT(player, &me)) == PANZER_OK);

        panzer_client_update(shooter);
        while (panzer_client_poll_event(shooter, event)) continue;
        shoot_on_sight(shooter);

        panzer_server_update(server);
        while (panzer_server_poll_event(server, event)) {
            if (panzer_event_type(event) == PANZER_EVENT_GAME) judge(server, event);
        }
        panzer_server_wait(server);
    }
    printf("%s has %d hp\n", me.name, me.hp);

    panzer_event_free(event);
    panzer_client_free(runner);
    panzer_client_free(shooter);
    panzer_server_free(server);
    return me.hp == 100;
}
