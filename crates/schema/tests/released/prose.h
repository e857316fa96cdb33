/**
 * @file prose.h
 * @author Ann <ann@server.example>
 * Comments with an `@` that ask for nothing. In backticks, `@owner-only` is prose too.
 */

/** @private */
static inline int twice(int value) { return 2 * value; }

/** Never sent, so nothing here needs hiding. @private @secret */
typedef struct {
    int rolls; // @hidden
    int seed;  // (@server picks it)
} dice;

/**
 * @entity
 * @brief A chest. @owner Ann
 * @since 1.2
 * @see dice
 * @Persistent
 */
typedef struct {
    float x, y;    // @position
    float muzzle;  // the tip (@position of the gun)
    float rope;    // @length in metres
    int8_t lid;    // @input from the designers
    int8_t guard;  // @observed @reserved @service @serialized @secretary @auth0 @host-name
    int8_t charge; // @lifetime 2
    int8_t wear;   // @owned by the smith, 3 @ 5 gold
} chest;

// @event @authors Ann and Bo @timestamp
typedef struct { uint8_t n; } knock;
