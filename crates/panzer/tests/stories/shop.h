// A request and its reply.

#include <stdint.h>

// @entity @server
typedef struct { uint32_t gold; } till;

typedef struct { uint32_t number; } receipt;

// @event @reply receipt
typedef struct { uint32_t number; } order;
