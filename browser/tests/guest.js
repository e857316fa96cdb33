// Under Node, joins the `panzer new` game and waits to see another player. Arguments: the client, its header, and an invite.

import { readFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";

const [module, header, invite] = process.argv.slice(2);
const { connect, schema } = await import(pathToFileURL(module));
const client = connect(invite, await schema(await readFile(header, "utf8")));
while ([...client.entities("player")].length === 0) {
  client.update();
  await setTimeout(16);
}
console.log("Node sees a player");
process.exit();
