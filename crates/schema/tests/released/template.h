// The game's schema: what travels between players. Units are pixels and seconds.

#include <stdint.h>

// @entity
typedef struct {
    float x, y;    // @position
    float vx, vy;  // @velocity x
    uint8_t colour[3];
    char name[16];
    uint16_t score; // @server
} player;

// @entity @server
typedef struct { float x, y; /* @position */ } coin;

// @event
typedef struct { float x, y; } ripple;
