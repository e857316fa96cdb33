// Hop's state, in pixels with y down. A position is that of the feet.

#include <stdbool.h>
#include <stdint.h>

#define WINNING_SCORE 15
#define POCKETS 3

enum { ROCKET = 1, THUNDER };

// The rules spawn one for each player, and hand it over.
// @entity @server @simulated 60 @authoritative
typedef struct {
    float x, y;     // @position @step 0.1
    float vx, vy;   // @velocity x @step 0.1
    bool grounded;  // @carried
    int8_t facing;  // @carried @range -1 1 @default 1
    uint8_t dazed;  // @carried ticks until it can be steered again
    int8_t run;     // @input @range -1 1
    bool jump;      // @input
    uint8_t colour; // @server
    uint8_t score;  // @server
    bool ready;     // in the lobby
    uint8_t item_count;
    uint8_t items[POCKETS]; // @length item_count @server @owner-only
} hopper;

// An enemy. It moves as a hopper does, and the rules write its inputs.
// @entity @server @simulated 60
typedef struct {
    float x, y;    // @position @step 0.1
    float vx, vy;  // @velocity x @step 0.1
    bool grounded; // @carried
    int8_t facing; // @carried @range -1 1 @default 1
    uint8_t dazed; // @carried
    float run;     // @input @range -1 1 @step 0.125
    bool jump;     // @input
} blob;

// @entity @simulated 60 @authoritative @lifetime 1.5
typedef struct {
    float x, y;   // @position @step 0.1
    float vx, vy; // @velocity x @step 0.1
} ball;

// Whoever takes it carries it, until they throw it or bring it to the depot.
// @entity @server @shared @simulated 60
typedef struct {
    float x, y;   // @position @step 0.1
    float vx, vy; // @velocity x @step 0.1
    uint64_t on;  // @parent
} crate;

// @entity @server
typedef struct { float x, y; /* @position */ } star;

// A player's wish to use an item.
// @event @to server
typedef struct { uint8_t item; } use;

// A thrower's word that its ball has hit.
// @event @to server
typedef struct { uint64_t ball, target; } claim;

// @event @server
typedef struct { float x, y; int8_t points; } burst;

// @event @server
typedef struct { uint8_t colour; } victory;
