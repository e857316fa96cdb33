#include <stdbool.h>
#include <stdint.h>

// @entity @server @simulated 60 @authoritative
typedef struct {
    float x, y; // @position
    int8_t run; // @input @range -1 1
} pusher;

// @entity @server @simulated 60 @authoritative
typedef struct {
    float x, y;   // @position
    bool is_home; // @carried
} crate;

// @event @server
typedef struct { uint64_t crate; } delivery;
