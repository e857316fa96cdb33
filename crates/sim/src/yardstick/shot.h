#include <stdbool.h>
#include <stdint.h>

// @event @to server
typedef struct {
    uint64_t target;
    double from[3], to[3];
    bool hit; // On the shooter's screen.
} shot;
