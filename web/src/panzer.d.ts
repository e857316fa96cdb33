/** Panzer's client for browsers. Times are in seconds. */

/** The types of one schema. `panzer check game.h --typescript` prints them. */
export interface Game {
  structs: object;
  entities: object;
  events: object;
  /** For each request, its reply. */
  replies?: object;
  constants: object;
}

/** A schema whose types are not known. */
export interface AnyGame {
  structs: Record<string, Record<string, any>>;
  entities: Record<string, Record<string, any>>;
  events: Record<string, Record<string, any>>;
  replies: Record<string, any>;
  constants: Record<string, number>;
}

/** Some of a struct's fields. One that is left out has its `@default`, or else 0. */
export type Values<T> = T extends (infer Element)[]
  ? readonly Values<Element>[]
  : T extends object
    ? { [Field in keyof T]?: Values<T[Field]> }
    : T;

export type Kind<G extends Game> = keyof G["entities"] & string;
export type Entity<G extends Game> = G["entities"][Kind<G>] & object;
/** An entity's id, as a call gives it or as a `uint64_t` field holds it. */
export type Id = number | bigint;
/** A live entity, or its id. */
export type Subject = object | Id;
/** An entity of any one kind, so that a test of the kind tells its type. */
export type Sighting<G extends Game> = { [K in Kind<G>]: [id: number, kind: K, entity: G["entities"][K]] }[Kind<G>];
/** Two or three numbers. */
export type Point = readonly number[];
export type Status = "connecting" | "joined" | "reconnecting" | "disconnected";
export type Smoothing = "extrapolated" | "interpolated" | "adaptive" | "classic";
/** A pretend link: a name, or "rtt_ms,jitter_ms,loss_percent". */
export type Link = "lan" | "broadband" | "far" | "bad" | (string & {});

/** A game's structs, read from a C header. */
export interface Schema<G extends Game = AnyGame> {
  /** The header's enum constants and `#define`d numbers. */
  readonly constants: G["constants"];
  /** The exact C bytes of a struct. */
  encode<K extends keyof G["structs"] & string>(kind: K, values?: Values<G["structs"][K]>): Uint8Array;
  /** The values in the C bytes of a struct. Bytes beyond its size are ignored. */
  decode<K extends keyof G["structs"] & string>(kind: K, bytes: Uint8Array): G["structs"][K];
  /** A struct's `sizeof`. */
  size(kind: keyof G["structs"] & string): number;
}

export interface Settings {
  /** The room to join. By default it is the token's room, or else "lobby". */
  room?: string;
  roomPassword?: string;
  /** Joins as `quickJoin` does, in place of a room by name. */
  quickJoin?: Info | boolean;
  /** What `ticket` gave in an earlier run. If that client still has its place, this one is it again, and gets "rejoin". */
  ticket?: string | null;
  password?: string;
  token?: string;
  /** For how long a silent server is tried: 10 by default. */
  timeout?: number;
  /** The time in which half of a correction is drawn: 0.05 by default. */
  halfLife?: number;
  /** By how long simulated entities' inputs are put off: 0 by default, at most 0.25. */
  inputDelay?: number;
  /** The seconds that are kept for `replay`: none by default, at most 120. */
  history?: number;
  /** Sends every number at its full `@rate`, changed or not. */
  fixedTick?: boolean;
  link?: Link;
}

/** Entries of a room's public information, such as its mode. */
export type Info = Record<string, string | number>;

export interface RoomInfo {
  name: string;
  clients: number;
  maxClients: number | undefined;
  locked: boolean;
  hasPassword: boolean;
  /** It may hold a player's text. */
  info: Record<string, string>;
}

export interface LinkStats {
  rtt: number;
  jitter: number;
  /** From 0 to 1. */
  loss: number;
  downBytesPerS: number;
  upBytesPerS: number;
}

/** What a simulating function is told besides its entities and the tick's length. */
export interface Tick<G extends Game = AnyGame> {
  /** The entity's. In a function for several kinds it is 0, which names nothing. */
  id: number;
  /** When the tick begins, in server time. It is the same at every end that runs it. */
  time: number;
  /** Whether this end has run it before. */
  replay: boolean;
  /** False only if the entities are exactly as the previous call left them, but for their inputs. */
  rewound: boolean;
  /** The name of its room. */
  room: string;
  /** Emits a `@server` event, which is heard exactly once, however often the tick is replayed. */
  emit<K extends keyof G["events"] & string>(kind: K, values?: Values<G["events"][K]>): void;
}

/** The entities of the kinds that are simulated together, as they are when a tick begins. The function changes them. */
export interface World<G extends Game = AnyGame, Kinds extends Kind<G> = Kind<G>> {
  /** In the order of their ids. */
  entities<K extends Kinds>(kind?: K): IterableIterator<[id: number, entity: G["entities"][K]]>;
  get<T extends G["entities"][Kinds] = G["entities"][Kinds]>(id: Id): T | undefined;
}

/** One of the schema's events. It has no sender if the server sent it. */
export interface GameEvent {
  kind: string;
  sender: number | undefined;
  /** When it was sent, in server time. */
  time: number;
}

/** The built-in events, and what their handlers are given. */
export interface BuiltIn<G extends Game> {
  join: [];
  rejoin: [];
  enter: Sighting<G>;
  exit: Sighting<G>;
  despawn: Sighting<G>;
  transfer: [id: number, owner: number | undefined];
  correct: [id: number, why: "overruled" | "mispredicted"];
  refused: [id: number];
  leader: [client: number];
  room: [name: string];
  roomRefused: [name: string, reason: string, cause: string];
  reconnecting: [];
  reconnect: [];
  disconnect: [reason: string, cause: string];
}

type Unprefixed<Name, Prefix extends string> = Name extends `${Prefix}.${infer Rest}` ? Rest : Name;
type Prefixed<Name, Prefix extends string> = Name extends string ? Name | `${Prefix}.${Name}` : never;

export type EventName<G extends Game> = Prefixed<keyof BuiltIn<G>, "panzer"> | Prefixed<keyof G["events"], "game">;
/** TypeScript does not take a function for a `Sighting` if that leaves out the last parameters. */
type ShortHandler<G extends Game> = (id: number, kind: Kind<G>) => unknown;
export type Handler<G extends Game, Name> =
  Unprefixed<Name, "panzer"> extends keyof BuiltIn<G>
    ? (...details: Extract<BuiltIn<G>[Unprefixed<Name, "panzer"> & keyof BuiltIn<G>], unknown[]>) => unknown
    : (contents: G["events"][Unprefixed<Name, "game"> & keyof G["events"]], sender: number | undefined, event: GameEvent) => unknown;

/** What a client and a replay have in common: a view of one room. */
export interface Viewer<G extends Game = AnyGame> {
  readonly schema: Schema<G>;

  /** Calls `handler` at each such event, and returns it for `off`. */
  on<Name extends EventName<G>>(name: Name, handler: Handler<G, Name>): Handler<G, Name>;
  on<Given extends ShortHandler<G>>(name: Prefixed<"enter" | "exit" | "despawn", "panzer">, handler: Given): Given;
  off<Name extends EventName<G>>(name: Name, handler: Handler<G, Name> | ShortHandler<G>): void;
  /** Says how a `@simulated` kind moves by one tick. It may write only motion and `@carried` fields. */
  simulate<K extends Kind<G>>(kind: K, step: (entity: G["entities"][K], dt: number, tick: Tick<G>) => void): void;
  /** Likewise for all the entities of several kinds at once. The kinds must be `@authoritative`, at one rate. */
  simulate<K extends Kind<G>>(kinds: readonly K[], step: (world: World<G, K>, dt: number, tick: Tick<G>) => void): void;
  /** `delay` is for "interpolated", and is 0.1 by default. */
  setSmoothing(kind: Kind<G>, mode: Smoothing, delay?: number): void;

  /** The entities in view, smoothed for this frame, one's own included, in the order of their ids. */
  entities<K extends Kind<G>>(kind?: K): IterableIterator<[id: number, entity: G["entities"][K]]>;
  /** It is the same object for as long as it is in view. */
  get<T extends Entity<G> = Entity<G>>(id: Id): T | undefined;
  /** Its values as they were last received, neither predicted nor smoothed. */
  newest<T extends object = Entity<G>>(entity: T | Id): T | undefined;
  kind(entity: Subject): Kind<G> | undefined;
  /** Undefined for the server's. */
  owner(entity: Subject): number | undefined;
  /** Its `@position` at the last update. In two dimensions, z is 0. */
  position(entity: Subject): [x: number, y: number, z: number] | undefined;
  room(): string | undefined;
  /** The client that has been in its room longest. */
  leader(): number | undefined;
  /** The server's time in this frame. It is 0 before the join. */
  serverTime(): number;
}

/** A recording or a client's history, played like a match. Its times are seconds from its start. */
export interface Replay<G extends Game = AnyGame> extends Viewer<G> {
  /** Plays on by `dt`, or else by the time since the last update, and calls the handlers. It stops at the end. */
  update(dt?: number): void;
  /** Goes to a time, in either direction. Entities enter and exit as need be, and the events between are skipped. */
  seek(seconds: number): void;
  /** 1 at first, 0 to pause, and at most 64. */
  setSpeed(factor: number): void;
  time(): number;
  duration(): number;
  /** This instant as a save, from which a server can play on. */
  save(): Uint8Array;
  /** Frees it now, and not at some later collection. */
  close(): void;
}

/** One player's connection to a server. A call on an entity that has gone returns false or undefined. */
export interface Client<G extends Game = AnyGame> extends Viewer<G> {
  /**
   * Sends what the game has written, receives, brings every live entity to this instant, and calls the handlers. Call it
   * once a frame. If a handler throws, the others still run, and then this throws.
   */
  update(): void;

  /** Makes an entity that this client owns, after the join. Once the client has left, it is only an object. */
  spawn<K extends Kind<G>>(kind: K, values?: Values<G["entities"][K]>): G["entities"][K];
  /** Sends an `@event` to the server and, as its `@to` says, to the other clients. False once the client has left. */
  send<K extends keyof G["events"] & string>(kind: K, values?: Values<G["events"][K]>): boolean;
  /** Sends an `@event` that has a `@reply` to the rules. A refusal rejects with an error that has their reason, and a `cause`. */
  request<K extends keyof G["replies"] & keyof G["events"] & string>(kind: K, values?: Values<G["events"][K]>): Promise<G["replies"][K]>;
  /** Writes any `values` to an entity, and has the others see it snap to its new state. */
  teleport<T extends object>(entity: T | Id, values?: Values<T>): boolean;
  despawn(entity: Subject): boolean;
  /** Makes a `@shared` entity this client's at once, provisionally. "transfer" or "refused" tells how it went. */
  take(entity: Subject): boolean;
  /** Gives a `@shared` or `@persistent` entity to the server, with its last values. */
  release(entity: Subject): boolean;
  /** Says that what is written in this frame was true so long ago, for a game with a fixed step of its own. */
  asOf(secondsAgo: number): void;

  /** Like `entities`, for those that this client owns. */
  owned<K extends Kind<G>>(kind?: K): IterableIterator<[id: number, entity: G["entities"][K]]>;

  /** Asks to move to another room. "room" or "roomRefused" tells how it went. */
  changeRoom(name: string, password?: string): boolean;
  /** Likewise to the fullest other room that has these entries in its `info`, or else to a new one. */
  quickJoin(info?: Info): boolean;
  /** A secret for the setting `ticket`, after the join. Once it has been read, closing or reloading the page keeps the player's place. */
  ticket(): string | undefined;
  /** The rooms as last heard, from a server with `list_rooms`. They stay fresh while this is being called. */
  rooms(): RoomInfo[];
  /** Centres the area of interest on a point, on an entity, or with no arguments on one's own again. */
  setView(x: number, y: number, z?: number): void;
  setView(entity?: Subject): void;
  /** Changes the pretend link, or with no argument removes it. */
  setLink(link?: Link): void;

  status(): Status;
  /** Why it has disconnected, in words that a player can be shown. */
  reason(): string | undefined;
  id(): number | undefined;
  /** The version of the schema that it plays at: the lower of its own and the server's. To `send` a newer event gives false. */
  schemaVersion(): number | undefined;
  /** A replay of the last seconds as this client received them, for a kill-cam. It needs the setting `history`. */
  replay(): Replay<G>;
  viewRadius(): number | undefined;
  stats(): LinkStats;

  /** Starts to leave. Keep updating until the "disconnect" event. */
  leave(): void;
  /** Leaves, and calls no more handlers. Within 3 s, the promise says whether all that was written and sent has arrived. */
  close(): Promise<boolean>;
}

/** Each test gives the share of the way, from 0 to 1, at which it first touches, or undefined for a miss. */
export interface Sweep {
  hitsSphere(centre: Point, radius: number): number | undefined;
  /** `rotation` is radians about z, or a quaternion as x, y, z, w. */
  hitsBox(centre: Point, halfSize: Point, rotation?: number | Point): number | undefined;
}

export const version: string;
/** Reads a C header as a schema. A mistake is an error with its line and its fix, in a file called `name`. */
export function schema<G extends Game = AnyGame>(header: string | Uint8Array, name?: string): Promise<Schema<G>>;
/** The built-in schema, which `panzer serve` uses when it is given none. */
export function tanks(): Promise<Schema>;
/** Starts to join a server by its invite or its code. A "join" or "disconnect" event tells how it went. */
export function connect<G extends Game>(invite: string, schema: Schema<G>, settings?: Settings): Client<G>;
/** Checks a recording, and opens it at its start. */
export function replay<G extends Game>(recording: Uint8Array | ArrayBuffer, schema: Schema<G>): Replay<G>;
/** A sphere, or with no radius a ray, that travels from one point to another. A schema must have been read first. */
export function sweep(from: Point, to: Point, radius?: number): Sweep;
/** A live entity's id, which is the same on every machine. */
export function id(entity: object): number;
/** As much of a text as fits a field of so many bytes, cut between characters. */
export function text(words: string, mostBytes?: number): string;
/** A plain object with the present values of a live entity, or of a part of one. */
export function copy<T>(entity: T): T;
