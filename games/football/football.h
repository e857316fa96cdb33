// Car football's state, in pixels from the centre spot, with y down.

#include <stdbool.h>
#include <stdint.h>

#define FULL_TANK 240

// The rules spawn four. A bot drives each until a player takes its seat.
// @entity @server @simulated 60 @authoritative
typedef struct {
    float x, y;        // @position @step 0.05
    float vx, vy;      // @velocity x @step 0.05
    float heading;     // @angle
    float spin;        // @velocity heading
    uint8_t fuel;      // @carried @default FULL_TANK
    uint8_t recharge;  // @carried ticks until it can dash again
    uint8_t held;      // @carried ticks until the kick-off
    int8_t gas, steer; // @input @range -1 1
    bool boost;        // @input
    bool dash;         // @input @pulse
    uint8_t seat;      // @server 1 to 4. Odd seats play for the first team
} car;

// @entity @server @simulated 60 @authoritative
typedef struct {
    float x, y;   // @position @step 0.05
    float vx, vy; // @velocity x @step 0.05
    bool is_in;   // @carried
} ball;

enum { KICK_OFF, PLAYING, CHEERING, FULL_TIME };

// @entity @server
typedef struct {
    uint8_t phase;
    double since;    // the server time at which that phase began
    float remaining; // the seconds that were left to play then
    uint8_t goals[2];
} scoreboard;

// The ball has crossed a goal line. The function emits this.
// @event @server
typedef struct { uint8_t team; float x, y; } goal;

// A player asks to drive for the other team, and is given a seat in it.
typedef struct { uint8_t seat; } new_seat;

// @event @reply new_seat
typedef struct { uint8_t team; } join_team;
