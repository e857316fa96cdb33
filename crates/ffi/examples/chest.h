#include <stdint.h>

// @entity @shared
typedef struct {
    float x, y;    // @position
    uint16_t code; // @owner-only
} chest;
