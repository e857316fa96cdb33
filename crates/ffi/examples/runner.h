#include <stdint.h>

// @entity @server @simulated 60 @authoritative
typedef struct {
    float x, y; // @position
    int8_t run; // @input @range -1 1
} runner;

// @event @to server
typedef struct { uint64_t target; } photo;
