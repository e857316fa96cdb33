/* Panzer's built-in schema. Metres and radians; z is up, forward is +y, yaw is orientation_z. */

#include <stdint.h>

// @entity
typedef struct {
    uint8_t flags;
    // tank << 24 | red << 16 | green << 8 | blue. The original game crashes on any tank but 1.
    // @range 0x01000000 0x01FFFFFF
    int32_t model;                                         // @default 0x01FFFFFF
    int32_t decals, accessories, costumes;
    uint16_t hp;                                           // @server @default 100
    float turret;                                          // @angle
    float turret_velocity;                                 // @velocity turret
    float cannon_x, cannon_y;
    float position_x, position_y, position_z;              // @position @step 0.01 @tolerance 0.05
    float orientation_x, orientation_y, orientation_z;     // @angle
    float velocity_x, velocity_y, velocity_z;              // @velocity position @step 0.01
    float rot_velocity_x, rot_velocity_y, rot_velocity_z;  // @velocity orientation @steers velocity
    float scale_x, scale_y, scale_z;                       // @default 1
    float acceleration;                                    // @rate 20
    unsigned char name[64];
} tank;

/* The packets of plain clients, which send these structs as they are over stock ENet. */

// @packet 1 @welcome
typedef struct {
    uint8_t type;
    uint16_t id;
} player_whois;

// @packet 2 @updates tank
typedef struct {
    uint8_t type;
    uint16_t id;
    unsigned char name[64];
} player_name;

// @packet 3 @spawns tank
typedef struct {
    uint8_t type;
    uint16_t id;
    uint8_t flags;
    int32_t model, decals, accessories, costumes;
    uint16_t hp;
    float turret, turret_velocity;
    float cannon_x, cannon_y;
    float position_x, position_y, position_z;
    float orientation_x, orientation_y, orientation_z;
    float velocity_x, velocity_y, velocity_z;
    float rot_velocity_x, rot_velocity_y, rot_velocity_z;
    float scale_x, scale_y, scale_z;
    float acceleration;
    unsigned char name[64];
} player_create;

// @packet 4 @event @leaves tank action=7
typedef struct {
    uint8_t type;
    uint16_t id;
    uint16_t action;  // 1 shoots, 7 leaves
} player_action;

// @packet 5 @updates tank
typedef struct {
    uint8_t type;
    uint16_t id;
    uint16_t hp;
    float cannon_x, cannon_y;
} player_update_c;

// @packet 6 @updates tank
typedef struct {
    uint8_t type;
    uint16_t id;
    float turret, turret_velocity;
    float position_x, position_y, position_z;
    float orientation_x, orientation_y, orientation_z;
    float velocity_x, velocity_y, velocity_z;
    float rot_velocity_x, rot_velocity_y, rot_velocity_z;
    float acceleration;
} player_update_f;
