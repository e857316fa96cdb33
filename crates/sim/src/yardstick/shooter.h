// The yardstick's first-person shooter, in metres.
#include <stdbool.h>
#include <stdint.h>

// @entity @server @simulated 60 @authoritative
typedef struct {
    float x, y, z;      // @position @step 0.01
    float vx, vy, vz;   // @velocity x @step 0.01
    uint8_t cooldown;   // @carried
    float yaw;          // @input @angle
    float pitch;        // @input @range -1.5 1.5 @step 0.0015
    int8_t ahead, side; // @input @range -1 1
    bool jump, fire;    // @input
} player;

// @event @server @to server
typedef struct { uint32_t tick; float x, y, z, yaw, pitch; } shot;
