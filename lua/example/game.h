// The game's schema: what travels between players. Units are pixels and seconds.

#include <stdint.h>

// @entity
typedef struct {
    float x, y;    // @position
    float vx, vy;  // @velocity x
    uint8_t colour[3];
    char name[16];
} player;

// @event
typedef struct { float x, y; } ripple;
