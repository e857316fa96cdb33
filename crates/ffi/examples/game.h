#include <stdint.h>

// @entity
typedef struct {
    float x, y;   // @position
    float vx, vy; // @velocity x
    uint16_t hp;  // @server @default 100
    char name[16];
} player;

// @event @to server
typedef struct { float x, y, to_x, to_y; } shot;
