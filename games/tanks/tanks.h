// The whole protocol of Panzer Tanks, read by the Rust game and by the LÖVE client.
// Lengths are in metres, x runs right and y down, and angles run from x towards y.
#include <stdint.h>

#define ARENA_WIDTH 132
#define ARENA_HEIGHT 92
#define FULL_HP 100
#define KILLS_TO_WIN 15

#define TANK_RADIUS_CM 170
#define TANK_SPEED 10
#define TANK_ACCELERATION 24
#define HULL_DEGREES_PER_S 130
#define TURRET_DEGREES_PER_S 300

#define SHELL_SPEED 48
#define SHELL_RANGE 36
#define RELOAD_MS 900

// Each player spawns one and drives it. It has no hit points until the server deploys it.
// @entity
typedef struct {
    float x, y;         // @position @step 0.01 @tolerance 0.05 @max-speed 11
    float vx, vy;       // @velocity x @step 0.01
    float heading;      // @angle
    float turn_rate;    // @velocity heading @steers vx
    float turret;       // @angle
    float turret_rate;  // @velocity turret
    uint8_t hp;         // @server @rate 20
    char name[16];
} tank;

// A line of the scoreboard. Unlike its tank, it is in view from anywhere.
// @entity @global
typedef struct {
    uint64_t tank;
    uint16_t kills, deaths;
    uint8_t paint;
    char name[16];
} score;

enum { WALL, CONTAINER, HOUSE };

// A box that stops tanks and shells. The server spawns the map, so no client needs a copy.
// @entity @global
typedef struct {
    float x, y, width, height;
    uint8_t look;
} cover;

// A shell leaves the centre of the sender's tank. Every screen flies it from this.
// @event @to near
typedef struct {
    uint16_t shell;
    float x, y, angle;
} fire;

// "My shell has met this tank on my screen." The server decides whether it did.
// @event @to server
typedef struct {
    uint16_t shell;
    uint64_t target;
} claim;

// The server's verdicts. A client that forges one reaches only the server, which ignores it.
// @event @to server
typedef struct {
    uint16_t shell;
    uint64_t shooter, target;
    float x, y;
    uint8_t hp;
} hit;

// @event @to server
typedef struct { uint64_t shooter, target; } kill;

// The server passes it on with the speaker's tank filled in. Its own notices have none.
// @event @to server
typedef struct {
    uint64_t speaker;
    char text[80];
} chat;
