// Runs a function in a page in Firefox. There is no driver: the page asks for the function, and posts what that returns.

import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { inRepository } from "./panzer.js";

// With these it has no reason to reach any other machine, and no way to.
const PREFERENCES = {
  "network.dns.forceResolve": "127.0.0.1",
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "browser.shell.checkDefaultBrowser": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "termsofuse.bypassNotification": true,
};

// `work` is given `panzer`, `given`, and a function by which the page tells the test something. Returns what emits those.
export async function inFirefox(t, work, given) {
  const told = new EventEmitter();
  const page = `<script type="module">
    const tell = (name, value) => fetch("/" + name, { method: "POST", body: JSON.stringify(value ?? null) });
    import("/dist/panzer.js").then((panzer) => (${work})(panzer, ${JSON.stringify(given)}, tell)).then((result) => tell("done", result), (error) => tell("error", String(error)));
  </script>`;
  const server = createServer(async (request, response) => {
    if (request.method === "POST") told.emit(request.url.slice(1), await json(request));
    response.setHeader("content-type", request.url.endsWith(".js") ? "text/javascript" : "text/html");
    response.end(request.url === "/" ? page : await readFile(inRepository(`web${request.url}`)).catch(() => ""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const profile = await mkdtemp(join(tmpdir(), "panzer-"));
  await writeFile(join(profile, "user.js"), Object.entries(PREFERENCES).map((entry) => `user_pref(${entry.map((it) => JSON.stringify(it))});\n`));
  const words = ["--headless", "--no-remote", "--profile", profile, `http://127.0.0.1:${server.address().port}/`];
  const firefox = spawn("firefox-esr", words, { env: { ...process.env, HOME: profile }, stdio: "ignore", timeout: 180_000 });
  const ended = once(firefox, "exit").then(() => told.listenerCount("error") && told.emit("error", new Error("Firefox has ended")));
  t.after(async () => {
    firefox.kill();
    await ended;
    server.closeAllConnections();
    server.close();
    await rm(profile, { recursive: true, maxRetries: 20 });
  });
  return told;
}
