#include <stdint.h>

// @entity
typedef struct {
    float x, y;      // @position
    float vx, vy;    // @velocity x
    uint16_t score;  // @server
    char name[16];
} player;

// @entity
typedef struct { float x, y; /* @position */ } coin;

// @event
typedef struct { char text[200]; } chat;
