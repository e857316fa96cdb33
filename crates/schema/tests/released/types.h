#define SEATS 2
#define DEPTH (-3)
typedef enum { LEFT = -1, RIGHT = 1 } hand;
typedef struct { float x, y; } vec2;

// @entity
typedef struct {
    vec2 position;            // @position
    vec2 path[SEATS][3];
    uint16_t hp;              // @default 100
    hand type;                // @default LEFT
    bool braking : 1;
    int8_t gear : 3;
    uint32_t lap : 20;
    uint64_t account;
    double self, match;
    char name[8];             // @default "No one"
    char crew[SEATS][4];
} race_car;

struct result { bool Ok; };
struct option { struct result None; };

/* These cannot travel, and one would have the name of another struct in Rust. */
typedef struct { race_car *cars; size_t count; } garage;
union RaceCar { int number; float fraction; };
