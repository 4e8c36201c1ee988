// Stands in for code-server. Its page shows the address that it was asked for, and has a field
// whose text it guards as VS Code does.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import process from "node:process";

const [log, ...args] = process.argv.slice(2);
if (args.includes("--install-extension")) process.exit(0);

const FIELD = `<input aria-label="Unsaved" oninput="onbeforeunload = () => this.value || undefined">`;

createServer(({ url, headers }, response) => {
  appendFileSync(log, `${JSON.stringify({ url, headers })}\n`);
  const asked = decodeURIComponent(url).replace(/[<&]/g, " ");
  response.setHeader("content-type", "text/html");
  response.end(`<link rel="icon" href="data:,"><p>${asked}</p>${FIELD}`);
}).listen(args[args.indexOf("--socket") + 1]);
