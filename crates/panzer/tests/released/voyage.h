// The schema of the stored save, recording and state.

#include <stdint.h>

// @entity @shared
typedef struct {
    float x, y;       // @position @step 0.01
    float vx, vy;     // @velocity x @step 0.01
    uint8_t count;
    uint16_t cargo[8]; // @length count
    uint8_t flag;     // @since 2 @default 1
} ship;

// @entity
typedef struct {
    float x, y;      // @position
    uint64_t aboard; // @parent
    char name[16];
    uint32_t pin;    // @owner-only
    uint16_t gold;   // @server
} sailor;

// @entity @lifetime 600 @since 2
typedef struct {
    float x, y; // @position
} buoy;

// @event
typedef struct {
    char words[32];
} shout;
