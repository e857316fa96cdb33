#include <stdint.h>

// @entity
typedef struct {
    float x, y;      // @position @step 0.01 @tolerance 0.05
    float vx, vy;    // @velocity x @step 0.01
    float heading;   // @angle
    float turn_rate; // @velocity heading
    uint16_t hp;     // @server @default 100
    int32_t ammo;
    char name[16];
} tank;

// @entity
typedef struct {
    float x, y;   // @position @step 0.01 @tolerance 0.05 @max-speed 12
    float vx, vy; // @velocity x @step 0.01
} runner;

// @entity
typedef struct { float x, y; /* @position */ } cursor;

// @entity
typedef struct {
    float position[3]; // @position
    float velocity[3]; // @velocity position
    float rotation[4]; // @quaternion
    float spin[3];     // @velocity rotation
} ship;

// @entity @global @priority 8
typedef struct { float x, y; /* @position */ uint32_t score; } flag;

// @event
typedef struct { uint32_t number; char text[4000]; } chat;

// @event @to near
typedef struct { uint32_t number; } shout;

// @event @to server
typedef struct { uint64_t target; } order;

// @event @unreliable
typedef struct { uint32_t number; } ping;
