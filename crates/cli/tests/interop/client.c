/* client ADDRESS SCHEMA: drives a tank, and says once of each other tank that it moves. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "panzer.h"
#include "tanks.h"

enum { MOST = 16 };

static struct { panzer_entity_id_t id; float x, y; bool moved; } seen[MOST];

static void check(bool ok) {
    if (ok) return;
    printf("%s\n", panzer_last_error());
    exit(1);
}

static void watch(panzer_entity_id_t id, const tank *now) {
    int i = 0;
    while (i < MOST - 1 && seen[i].id != id && seen[i].id != 0) i++;
    if (seen[i].id == 0) seen[i].id = id, seen[i].x = now->position_x, seen[i].y = now->position_y;
    float distance = hypotf(now->position_x - seen[i].x, now->position_y - seen[i].y);
    if (seen[i].moved || now->name[0] == 0 || distance < 3) return;
    seen[i].moved = true;
    printf("%.64s moves\n", (const char *)now->name);
    fflush(stdout);
}

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    panzer_schema *schema = panzer_schema_load(argv[2]);
    check(schema != NULL);
    panzer_client *client = panzer_client_connect(argv[1], schema, NULL);
    check(client != NULL);

    panzer_entity_id_t me = 0, ids[MOST];
    while (me == 0 || panzer_client_id(client) != 0) {
        check(panzer_client_update(client) == PANZER_OK);
        if (me == 0 && panzer_client_id(client) != 0) {
            tank mine = {.name = "C", .velocity_x = -5};
            check((me = panzer_client_spawn(client, PANZER_STRUCT(tank, &mine))) != 0);
        }
        int count = panzer_client_entities(client, "tank", ids, MOST);
        for (int i = 0; i < count && i < MOST; i++) {
            tank other;
            check(panzer_client_get(client, ids[i], PANZER_STRUCT(tank, &other)) == PANZER_OK);
            watch(ids[i], &other);
        }
        nanosleep(&(struct timespec){.tv_nsec = 16000000}, NULL);
    }
    panzer_client_free(client);
    panzer_schema_free(schema);
}
