// The schema of match.c and replay.c.

#include <stdint.h>

// @entity
typedef struct { float x, y; /* @position */ } fighter;

typedef struct { uint16_t gold; } receipt;

// @event @reply receipt
typedef struct { uint16_t price; } buy;
