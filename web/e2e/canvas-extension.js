// A canvas extension on the line protocol. Its page counts clicks, sends prompts and holds a stream open.
import { once } from "node:events";
import { createServer } from "node:http";
import process from "node:process";
import { createInterface } from "node:readline";

const PAGE = `<!doctype html><link rel="icon" href="data:,">
<button id="count">0</button> <input aria-label="Words"> <button id="ask">Ask</button> <output></output>
<script>
  const [words, output] = document.querySelectorAll("input, output");
  count.onclick = () => count.textContent++;
  ask.onclick = () => fetch("/ask", { method: "POST", body: words.value });
  new EventSource("/events").onmessage = ({ data }) => (output.value = data);
  words.focus();
</script>`;

const counter = {
  id: "counter",
  displayName: "Counter",
  actions: ["log", "send", "crash"].map((name) => ({ name })),
};
/** Its input says how it answers the open call. */
const odd = {
  id: "odd",
  displayName: "Odd one",
  inputSchema: {
    type: "object",
    properties: {
      hangs: { type: "boolean" },
      url: { type: "string", description: "What to show" },
    },
  },
};

const servers = new Map();
const write = (message) => process.stdout.write(`${JSON.stringify({ envelope: 1, ...message })}\n`);

async function serve(request, response) {
  if (request.url === "/events") {
    response.writeHead(200, { "content-type": "text/event-stream" }).write("data: live\n\n");
  } else if (request.url === "/ask") {
    write({ type: "send", prompt: (await request.toArray()).join("") });
    response.end();
  } else {
    response.writeHead(200, { "content-type": "text/html" }).end(PAGE);
  }
}

const methods = {
  async "canvas.open"({ canvasId, instanceId, input }) {
    if (canvasId === odd.id) return input?.hangs ? new Promise(() => {}) : { url: input?.url };
    const server = createServer(serve).listen(0, "127.0.0.1");
    await once(server, "listening");
    servers.set(instanceId, server);
    return { url: `http://127.0.0.1:${server.address().port}/`, status: "counting" };
  },
  "canvas.action.invoke"({ actionName, input }) {
    if (actionName === "crash") process.exit(3);
    if (input.stderr) process.stderr.write(`${input.stderr}\n`);
    write({ type: actionName, ...input, stderr: undefined });
  },
  async "canvas.close"({ instanceId }) {
    // As most extensions do, it waits for the page's stream to end.
    const server = servers.get(instanceId);
    if (server) await once(server.close(), "close");
    write({ type: "log", message: "Closed in good order." });
  },
};

const canvases = process.argv.includes("--several") ? [counter, odd] : [counter];
write({ type: "ready", protocolVersion: 3, extensionId: "clicks", canvases });
createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  write({ type: "response", id, result: (await methods[method](params)) ?? null });
});
