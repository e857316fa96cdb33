// Generated from the core's source; do not edit.
export type EventName =
  | "GAME"
  | "JOINED"
  | "DESPAWNED"
  | "ENTERED"
  | "EXITED"
  | "TRANSFERRED"
  | "CORRECTED"
  | "RECONNECTING"
  | "RECONNECTED"
  | "DISCONNECTED"
  | "REFUSED"
  | "SIMULATION_FAILED"
  | "LEADER"
  | "ROOM_CHANGED"
  | "ROOM_REFUSED"
  | "REJOINED"
  | "REPLIED";
