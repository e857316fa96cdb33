#include <stdint.h>

// @entity
typedef struct { uint8_t cells[200]; } board;

// @entity
typedef struct {
    float x, y;   // @position @step 0.01 @tolerance 0.05
    float vx, vy; // @velocity x @step 0.01
    float aim;    // @angle
    float spin;   // @velocity aim
    uint8_t hp;
} turret;
