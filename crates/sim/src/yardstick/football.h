// The yardstick's car football, in pixels.
#include <stdint.h>

// @entity @simulated 60 @authoritative
typedef struct {
    float x, y;        // @position @step 0.05
    float vx, vy;      // @velocity x @step 0.05
    float heading;     // @angle
    int8_t gas, steer; // @input @range -1 1
} car;

// @entity @server @simulated 60 @authoritative
typedef struct {
    float x, y;   // @position @step 0.05
    float vx, vy; // @velocity x @step 0.05
} ball;
