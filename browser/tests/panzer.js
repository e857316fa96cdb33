// Runs the real command, on loopback.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const PANZER = fileURLToPath(new URL("../../target/debug/panzer", import.meta.url));
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(PANZER|AGONES)_/.test(name)));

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
  const server = start(t, ["serve", "--listen", "127.0.0.1:0", "--monitor", "127.0.0.1:0", "--timeout", "300", ...flags]);
  const logs = {};
  await new Promise((resolve, reject) => {
    server.log.on("line", (line) => {
      const entry = JSON.parse(line);
      logs[entry.message] = entry;
      if (logs.monitor) resolve();
    });
    server.log.on("close", () => reject(new Error(`the server ended: ${JSON.stringify(logs)}`)));
  });
  const bots = (room, count, ...more) => start(t, ["bots", logs.listening.address, "--room", room, "--count", String(count), ...more]);
  return { ...server, url: logs.monitor.url, bots };
}
