/* The two packets that the posts print: 156 and 64 bytes. */
typedef struct {
    uint8_t type;
    uint16_t id;
    uint8_t flags;
    int32_t model, decals, accessories, costumes;
    uint16_t hp;
    float turret, cannon_x, cannon_y;
    float position_x, position_y, position_z, orientation_x, orientation_y, orientation_z;
    float velocity_x, velocity_y, velocity_z, scale_x, scale_y, scale_z;
    float acceleration;
    unsigned char name[64];
} player_create;

typedef struct {
    uint16_t id;
    float turret, turret_velocity;
    float position_x, position_y, position_z, orientation_x, orientation_y, orientation_z;
    float velocity_x, velocity_y, velocity_z, rot_velocity_x, rot_velocity_y, rot_velocity_z;
    float acceleration;
} player_update_f;
