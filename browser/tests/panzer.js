// Runs the real command, on loopback.

import { execFile, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

export const inRepository = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const PANZER = inRepository("target/debug/panzer");
export const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(PANZER|AGONES)_/.test(name)));

export const run = (...words) => promisify(execFile)(PANZER, words, { env });

// It ends with the test, or else by itself.
function start(t, words) {
  const child = spawn(PANZER, [...words, "--duration", "300", "--log-format", "json"], { env, stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(child, "exit");
  const stop = (signal = "SIGTERM") => (child.kill(signal), ended);
  t.after(() => stop("SIGKILL"));
  return { log: createInterface(child.stderr), signal: (name) => child.kill(name), stop };
}

export async function serve(t, flags = []) {
  const server = start(t, ["serve", ...(flags.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"]), "--monitor", "127.0.0.1:0", ...(flags.includes("--timeout") ? [] : ["--timeout", "300"]), ...flags]);
  const logs = await logged(server, ["monitor", "invite", ...(flags.includes("--relay") ? ["relayed"] : [])]);
  const bots = (room, count, ...more) => start(t, ["bots", logs.listening.address, "--room", room, "--count", String(count), ...more]);
  return { ...server, url: logs.monitor.url, address: logs.listening.address, invite: logs.invite.invite, code: logs.relayed?.code, websocket: logs.websocket?.address, bots };
}

export async function relay(t, address = "127.0.0.1:0") {
  const relay = start(t, ["relay", "--listen", address]);
  return { ...relay, address: Object.values(await logged(relay, []))[0].address };
}

// A UDP port in front of a server's, with the invite that names it. It drops everything while `isDown`.
export async function udpLink(t, { address, invite }, isDown = false) {
  const [front, backs, port] = [createSocket("udp4"), new Map(), Number(address.split(":")[1])];
  const link = { isDown };
  front.on("message", (datagram, from) => {
    if (!backs.has(from.port)) backs.set(from.port, createSocket("udp4").on("message", (answer) => link.isDown || front.send(answer, from.port, "127.0.0.1")));
    if (!link.isDown) backs.get(from.port).send(datagram, port, "127.0.0.1");
  });
  await once(front.bind(0, "127.0.0.1"), "listening");
  t.after(() => ((link.isDown = true), [front, ...backs.values()].forEach((socket) => socket.close())));
  return Object.assign(link, { invite: invite.replace(address, `127.0.0.1:${front.address().port}`) });
}

// A TCP port that is free, for a program that must be told one.
export async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

// The entries of a log by their message, once it has all of these.
function logged({ log }, messages) {
  const logs = {};
  return new Promise((resolve, reject) => {
    log.on("line", (line) => {
      const entry = JSON.parse(line);
      logs[entry.message] = entry;
      if (messages.every((message) => logs[message])) resolve(logs);
    });
    log.on("close", () => reject(new Error(`it ended: ${JSON.stringify(logs)}`)));
  });
}
