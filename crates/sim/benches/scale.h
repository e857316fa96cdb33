#include <stdint.h>

// @entity
typedef struct {
    float x, y;     // @position @step 0.01
    float vx, vy;   // @velocity x @step 0.01
    uint64_t mount; // @parent
    uint8_t hp;
} thing;
