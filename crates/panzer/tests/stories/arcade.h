#include <stdbool.h>
#include <stdint.h>

// @entity @simulated 60
typedef struct {
    float x, y;    // @position @step 0.01
    float vx, vy;  // @velocity x @step 0.01
    uint8_t jumps; // @carried
    int8_t run;    // @input @range -1 1
    bool jump;     // @input
    uint8_t hat;
} hopper;

// @entity @simulated 60 @authoritative
typedef struct {
    float x, y;    // @position @step 0.01
    float vx, vy;  // @velocity x @step 0.01
    uint8_t jumps; // @carried
    int8_t run;    // @input @range -1 1
    bool jump;     // @input
    uint8_t hat;
} rival;

// @entity @simulated 30 @authoritative
typedef struct {
    float x, y;  // @position @step 0.01
    int8_t run;  // @input @range -1 1
    uint64_t on; // @parent
} sailor;

// @entity @lifetime 2
typedef struct { float x, y; /* @position */ float vx, vy; /* @velocity x */ } bullet;

// @entity @lifetime 0.05
typedef struct { float x, y; /* @position */ } swing;

// @entity @server
typedef struct {
    float x, y;    // @position
    float vx, vy;  // @velocity x
    float heading; // @angle
    float turn;    // @velocity heading
} raft;

// @entity
typedef struct {
    float x, y;   // @position
    float vx, vy; // @velocity x
    uint64_t on;  // @parent
} rider;

// @entity
typedef struct {
    float x, y;   // @position @max-speed 5
    float vx, vy; // @velocity x
    uint64_t on;  // @parent
} walker;

// @entity
typedef struct { float x, y; /* @position */ uint8_t pose; /* @timed */ uint8_t mood; } dancer;

// @event @timed
typedef struct { float x; } stamp;

// @event @server
typedef struct { uint8_t winner; } verdict;

// @event @to server
typedef struct { uint64_t target; } shot;
