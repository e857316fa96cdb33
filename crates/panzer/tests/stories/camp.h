// Things that are shared, kept secret and listed.

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint16_t what;
    uint8_t many;
} item;

// @entity
typedef struct {
    float x, y;   // @position
    float vx, vy; // @velocity x
    uint8_t count;
    item bag[200]; // @length count
} camper;

// @entity
typedef struct {
    float x, y;       // @position
    char diary[16];   // @owner-only
    char orders[16];  // @owner-only @server
    uint8_t mood;
    uint8_t held;
    char cards[4][8]; // @length held @owner-only
} spy;

// @entity @simulated 60 @shared
typedef struct {
    float x;         // @position
    float y;         // @position
    uint32_t breath; // @carried @owner-only
    int8_t run;      // @input
} diver;

// @entity @shared
typedef struct {
    float x, y;   // @position
    float vx, vy; // @velocity x
    uint16_t dents, paint;
    uint16_t code;  // @owner-only
    uint16_t stamp; // @server
    uint8_t count;
    uint16_t loot[12]; // @length count
} box;

// @entity @simulated 60 @shared
typedef struct {
    float x, y;   // @position
    bool carried; // @carried
} sack;

// @entity @shared steal
typedef struct {
    float x, y; // @position
    uint16_t kicks;
} ball;

// @entity @shared steal
typedef struct {
    uint16_t gold;
    uint8_t count;
    uint16_t loot[40]; // @length count
} sled;

// @entity @shared steal
typedef struct {
    float x, y;   // @position
    float vx, vy; // @velocity x
} puck;

// @entity
typedef struct {
    uint16_t count;
    uint32_t marks[1000]; // @length count @rate 60
} ledger;

// @entity
typedef struct { float x, y; /* @position @owner-only */ } mine;

// @entity
typedef struct {
    float x, y;  // @position
    uint64_t on; // @parent
} limpet;

// @entity @persistent
typedef struct {
    float x, y;   // @position
    float vx, vy; // @velocity x
} cart;

// @event
typedef struct {
    uint16_t count;
    float xs[1000], ys[1000]; // @length count
} trail;
