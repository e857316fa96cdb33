#include <stdbool.h>
#include <stdint.h>

// Cars and balls are stepped together.
// @entity @simulated 60 @authoritative
typedef struct {
    float x, y;     // @position @step 0.01
    float vx, vy;   // @velocity x @step 0.01
    uint16_t honks; // @carried
    int8_t run;     // @input @range -1 1
    bool honk;      // @input @pulse
} car;

// @entity @server @simulated 60 @authoritative
typedef struct {
    float x, y;   // @position @step 0.01
    float vx, vy; // @velocity x @step 0.01
} ball;

// Each has a function of its own, which reads the others.
// @entity @simulated 60 @authoritative
typedef struct {
    float x, y;       // @position @step 0.01
    float vx, vy;     // @velocity x @step 0.01
    uint16_t ammo;    // @carried @default 100
    uint16_t presses; // @carried how often a key has gone down
    uint8_t held;     // @carried
    float yaw;        // @input @angle
    float push;       // @input @range -1 1 @step 1/8
    uint8_t keys;     // @input
    bool fire;        // @input @pulse
    bool blink;       // @input @pulse
} gunner;

// @entity @simulated 30 @authoritative
typedef struct { float x, y; /* @position */ } snail;

// @entity @simulated 60
typedef struct { float x, y; /* @position */ float yaw; /* @input @angle */ } tourist;

// @entity @server
typedef struct { float x, y; /* @position */ float vx, vy; /* @velocity x */ } lift;

// @event @server
typedef struct { uint64_t car; uint16_t count; } honked;

// @event @server
typedef struct { uint64_t gunner; uint16_t ammo; float yaw; } bang;

// @event @server @to server
typedef struct { uint16_t presses; } pressed;

// @event @to server
typedef struct { float yaw; } note;
