// The yardstick's simulated players. A trial uses one of the two, and may add `@authoritative`.
#include <stdbool.h>
#include <stdint.h>

// @entity @simulated 60
typedef struct {
    float x, y;    // @position @step 0.01
    float vx, vy;  // @velocity x @step 0.01
    bool grounded; // @carried
    int8_t run;    // @input @range -1 1
    bool jump;     // @input
} jumper;

// @entity @simulated 60
typedef struct {
    float x, y;                  // @position @step 0.01 @tolerance 0.05
    float vx, vy;                // @velocity x @step 0.01
    float heading;               // @angle
    float turn_rate;             // @velocity heading @steers vx
    float turret;                // @angle
    float turret_rate;           // @velocity turret
    int8_t throttle, turn, slew; // @input @range -1 1
} tank;
