// The WebSocket: in a browser whose UDP is dropped, under Node, and behind TLS.
/* global panzer, settle, until */

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readFile, writeFile } from "node:fs/promises";
import { connect } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { becomes } from "./chromium.js";
import { freePort, inRepository, run, udpLink } from "./panzer.js";
import { folderOf, pageWith, serveGame, site } from "./web.js";

const HEADER = "typedef struct { float x, y; /* @position */ float vx, vy; /* @velocity x */ } dot; // @entity";
const host = (t, flags = []) => serveGame(t, HEADER, 'server:spawn("lobby", "dot", { vx = 1 })', ["--websocket", "127.0.0.1:0", ...flags]);
const exec = promisify(execFile);
const codeIn = async (page, language) => (await readFile(inRepository(page), "utf8")).split(`\`\`\`${language}\n`)[1].split("```")[0];

// Runs the bot of the JavaScript page, and gives what it prints.
async function nodeBot(t, invite, { env = {}, flags = ["--experimental-websocket"], edit = (code) => code } = {}) {
  const code = (await codeIn("docs/javascript.md", "js")).replace("panzer-net", inRepository("web/dist/panzer.js"));
  const cwd = await folderOf(t, { "bot.mjs": edit(code), "game.h": HEADER });
  const words = [...flags, "bot.mjs", invite];
  return (await exec(process.execPath, words, { cwd, env: { ...process.env, ...env }, timeout: 60_000 })).stdout;
}

async function certificate(t) {
  const cwd = await folderOf(t);
  const words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost";
  await exec("openssl", [...words.split(" "), "-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=CA:FALSE"], { cwd });
  return { folder: cwd, cert: join(cwd, "cert.pem"), key: join(cwd, "key.pem") };
}

test("with UDP dropped the same invite joins the same room, and a client whose UDP stops carries on", async (t) => {
  const [server, page] = await Promise.all([host(t), pageWith(t, HEADER)]);
  const [dropped, failing] = await Promise.all([udpLink(t, server, true), udpLink(t, server)]);
  const seconds = await page.evaluate(async (invites) => {
    const began = performance.now();
    window.blocked = await settle(invites[0]);
    const seconds = (performance.now() - began) / 1000;
    window.other = await settle(invites[1]);
    window.dot = window.other.client.spawn("dot", { x: 7 });
    await until(() => window.blocked.client.get(panzer.id(window.dot))?.x === 7);
    return seconds;
  }, [dropped.invite, failing.invite]);
  t.diagnostic(`joined in ${seconds} s`);

  failing.isDown = true;
  await page.evaluate(async () => {
    await until(() => window.other.heard.some(([name]) => name === "reconnect"));
    window.dot.x = 8;
    await until(() => window.blocked.client.get(panzer.id(window.dot))?.x > 7.9);
  });
  assert.equal(await page.evaluate(() => window.blocked.client.close()), true);
  await page.close();
  await becomes(async () => /^panzer_clients 0/m.test(await (await fetch(`${server.url}metrics`)).text()), true);
});

test("a foreign page is refused there too, and told why", async (t) => {
  const [server, origin] = await Promise.all([host(t, ["--allowed-origins", "https://game.example"]), site(t)]);
  const page = await pageWith(t, HEADER, origin);
  const reason = await page.evaluate(async (invite) => (delete window.WebTransport, (await settle(invite)).client.reason()), server.invite);
  assert.equal(reason, `the server takes no players from ${origin}: add that to its allowed origins`);
});

test("a ticket does not go to a WebSocket that someone has put into the invite", async (t) => {
  const key = ["--key-file", join(await folderOf(t), "key")];
  const [plain, page] = [await serveGame(t, HEADER, "", key), await pageWith(t, HEADER)];
  const ticket = await page.evaluate(async (invite) => (await settle(invite)).client.ticket(), plain.invite);
  const { invite } = await host(t, key);
  const sent = await page.evaluate(async ([invite, ticket]) => {
    delete window.WebTransport;
    const [messages, send] = [[], WebSocket.prototype.send];
    WebSocket.prototype.send = function (message) {
      messages.push(Array.from(message, (byte) => byte.toString(16).padStart(2, "0")).join(""));
      send.call(this, message);
    };
    await settle(invite, { ticket });
    return messages.join();
  }, [invite, ticket]);
  assert.ok(sent.length > 0 && !sent.includes(ticket.split(".")[2]));
});

test("a bot plays under Node, on loopback and by the server's own certificate", async (t) => {
  assert.equal(await nodeBot(t, (await host(t)).invite), "2 dots\n");
  const { cert, key } = await certificate(t);
  const { invite } = await host(t, ["--cert", cert, "--cert-key", key, "--public-address", "localhost"]);
  assert.equal(await nodeBot(t, invite, { env: { NODE_EXTRA_CA_CERTS: cert } }), "2 dots\n");
  assert.match(await nodeBot(t, invite), /did not answer/);
});

test("a bot outlasts Node's optimizing of the client", async (t) => {
  const flags = ["--experimental-websocket", "--no-concurrent-recompilation"];
  const edit = (code) => code.replace("while (", "for (let frame = 0; frame < 3000; frame++) await sleep(0, client.update());\nwhile (");
  assert.equal(await nodeBot(t, (await host(t)).invite, { flags, edit }), "2 dots\n");
});

test("a bot is told which end lacks a WebSocket", async (t) => {
  assert.match(await nodeBot(t, (await host(t)).invite, { flags: ["--no-experimental-websocket"] }), /this Node has no WebSocket/);
  assert.match(await nodeBot(t, (await serveGame(t, HEADER, "")).invite), /start the server with --websocket/);
});

test("the documented nginx stands in front of it", async (t) => {
  const [{ folder, cert, key }, port] = await Promise.all([certificate(t), freePort()]);
  const server = await host(t, ["--websocket-url", `wss://localhost:${port}/play`]);
  const site = (await codeIn("docs/operations.md", "nginx")).replace("443", `127.0.0.1:${port}`).replace("127.0.0.1:2809", server.websocket)
    .replace(/\S+fullchain.pem/, cert).replace(/\S+privkey.pem/, key);
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${folder};`).join("");
  await writeFile(join(folder, "nginx.conf"), `daemon off; master_process off; pid pid; events {} http { access_log off; ${scratch} ${site} }`);
  const nginx = spawn("/usr/sbin/nginx", ["-e", "stderr", "-p", folder, "-c", "nginx.conf"], { stdio: "inherit", timeout: 120_000 });
  t.after(() => nginx.kill());
  const isListening = () => {
    const socket = connect(port, "127.0.0.1");
    return once(socket, "connect").then(() => true, () => false).finally(() => socket.destroy());
  };
  await becomes(isListening, true);
  assert.equal(await nodeBot(t, server.invite, { env: { NODE_EXTRA_CA_CERTS: cert } }), "2 dots\n");
});

test("a WebSocket is refused with no TLS off loopback, or with a URL for its address", async () => {
  for (const [flags, cause] of [
    ["--websocket :0", /needs TLS/],
    ["--websocket 127.0.0.1:0 --websocket-url ws://game.example", /must start with wss/],
    ["--websocket ws://127.0.0.1:0", /listens on HOST:PORT/],
  ]) {
    await assert.rejects(run("serve", "--listen", "127.0.0.1:0", "--monitor", "off", "--duration", "1", ...flags.split(" ")), ({ stderr }) => cause.test(stderr));
  }
});
