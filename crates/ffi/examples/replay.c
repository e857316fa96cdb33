// A match is recorded, watched, and played on from its middle. Run it in this folder, with the name of a new file.

#include <stdio.h>
#include <stdlib.h>

#include "match.h"
#include "panzer.h"

static panzer_server *start_server(panzer_schema *schema, panzer_network *network) {
    panzer_config *config = panzer_config_new();
    panzer_config_set_network(config, network);
    panzer_server *server = panzer_server_bind("127.0.0.1:0", schema, config);
    panzer_config_free(config);
    return server;
}

// A fighter takes one step in each of five seconds.
static panzer_entity_id_t record(panzer_schema *schema, panzer_network *network, const char *path) {
    panzer_server *server = start_server(schema, network);
    fighter walker = {0};
    panzer_entity_id_t id = panzer_server_spawn(server, "arena", PANZER_STRUCT(fighter, &walker));
    if (panzer_server_record(server, "arena", path) != PANZER_OK) puts(panzer_last_error());
    for (int frame = 1; frame <= 300; frame++) {
        panzer_network_advance(network, 1.0 / 60);
        walker.x = (float)(frame / 60);
        panzer_server_set(server, id, PANZER_STRUCT(fighter, &walker));
        panzer_server_update(server);
    }
    panzer_server_free(server);
    return id;
}

static panzer_client *open_replay(panzer_schema *schema, const char *path) {
    static char recording[1 << 16];
    FILE *file = fopen(path, "rb");
    size_t size = fread(recording, 1, sizeof recording, file);
    fclose(file);
    return panzer_replay_open(recording, size, schema);
}

int main(int count, char **arguments) {
    if (count != 2) return EXIT_FAILURE;
    panzer_schema *schema = panzer_schema_load("match.h");
    panzer_network *network = panzer_network_new(1);
    panzer_entity_id_t id = record(schema, network, arguments[1]);

    fighter walker;
    panzer_client *replay = open_replay(schema, arguments[1]);
    panzer_replay_seek(replay, 2.5);
    panzer_client_update(replay);
    panzer_client_get(replay, id, PANZER_STRUCT(fighter, &walker));
    printf("at %.1f s of %.0f, x is %.0f\n", panzer_replay_time(replay), panzer_replay_duration(replay), walker.x);

    panzer_bytes *save = panzer_replay_save(replay);
    const void *data = panzer_bytes_data(save);
    panzer_server *server = start_server(schema, network);
    panzer_server_load(server, "arena", data, panzer_bytes_size(save));
    if (panzer_server_load(server, "rematch", data, panzer_bytes_size(save)) != PANZER_OK) puts("its id is in use");
    panzer_id_map *ids = panzer_server_load_renumbered(server, "rematch", data, panzer_bytes_size(save));
    panzer_server_get(server, panzer_id_map_get(ids, id), PANZER_STRUCT(fighter, &walker));
    printf("the rematch begins with x at %.0f\n", walker.x);

    panzer_id_map_free(ids);
    panzer_bytes_free(save);
    panzer_server_free(server);
    panzer_client_free(replay);
    panzer_network_free(network);
    panzer_schema_free(schema);
}
