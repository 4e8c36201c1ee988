// Serves one instance of a canvas: its page's files, its state as it changes, and its commands.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { CanvasError } from "@github/copilot-sdk/extension";

/** @import { IncomingMessage, ServerResponse } from "node:http" */
/** @import { AddressInfo } from "node:net" */

/**
 * @typedef {object} Site
 * @property {URL} folder Only its files named `page*` are served.
 * @property {() => unknown} state What the page gets from `events`, at first and at each `publish`.
 * @property {Record<string, (input: unknown) => unknown>} commands The page posts JSON to their names.
 */
/** @typedef {{ url: string, publish(): void, close(): void }} View */

const MAX_BODY_BYTES = 256 * 1024;
const PAGE_FILE = /^page[\w-]*\.(html|css|mjs)$/;
/** @type {Record<string, string>} */
const TYPES = { html: "text/html", css: "text/css", mjs: "text/javascript" };

/** @type {(site: Site) => Promise<View>} */
export async function serve({ folder, state, commands }) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const host = `127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`;
  // Any program or web page on this machine can reach the port, so the URL is the key.
  const secret = randomBytes(16).toString("hex");
  /** @type {Set<ServerResponse>} */
  const watchers = new Set();
  const event = () => `data: ${JSON.stringify(state())}\n\n`;

  /** @type {(request: IncomingMessage, response: ServerResponse) => Promise<unknown>} */
  async function answer(request, response) {
    const [, key = "", path = ""] = /^\/([0-9a-f]{32})\/([^?]*)/.exec(request.url ?? "") ?? [];
    const hasKey = key !== "" && timingSafeEqual(Buffer.from(key), Buffer.from(secret));
    if (!hasKey || request.headers.host !== host) return refuse(response, 403, "Forbidden.");

    if (request.method === "POST" && Object.hasOwn(commands, path)) {
      const body = await readBody(request);
      if (body === null) return refuse(response, 413, "That is too much text.");
      const result = await commands[path]?.(parse(body));
      return begin(response, 200, "application/json").end(JSON.stringify(result ?? null));
    }
    if (request.method === "GET" && path === "events") {
      const first = event();
      watchers.add(response.on("close", () => watchers.delete(response)));
      return begin(response, 200, "text/event-stream").write(first);
    }
    const name = path || "page.html";
    const type = request.method === "GET" && TYPES[PAGE_FILE.exec(name)?.[1] ?? ""];
    const file = type && (await readFile(new URL(name, folder)).catch(() => null));
    return file ? begin(response, 200, type).end(file) : refuse(response, 404, "Not found.");
  }

  server.on("request", (request, response) => {
    answer(request, response).catch((/** @type {unknown} */ error) => {
      const message = error instanceof Error ? error.message : String(error);
      refuse(response, error instanceof CanvasError ? 400 : 500, message);
    });
  });
  return {
    url: `http://${host}/${secret}/`,
    publish() {
      for (const watcher of watchers) watcher.write(event());
    },
    // An event stream never ends by itself.
    close: () => server.close().closeAllConnections(),
  };
}

/**
 * Null if it is too long. The rest is read and dropped, so that the sender hears the refusal.
 * @param {AsyncIterable<Buffer>} request
 */
async function readBody(request) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  return size > MAX_BODY_BYTES ? null : Buffer.concat(chunks).toString();
}

/** @type {(body: string) => unknown} */
function parse(body) {
  try {
    return JSON.parse(body || "{}");
  } catch {
    throw new CanvasError("invalid_input", "The body is not JSON.");
  }
}

/** @type {(response: ServerResponse, status: number, type: string) => ServerResponse} */
function begin(response, status, type) {
  return response.writeHead(status, {
    "content-type": `${type}; charset=utf-8`,
    "content-security-policy": "default-src 'self'; img-src 'self' data:",
    "referrer-policy": "no-referrer",
    "cache-control": "no-store",
  });
}

/** @type {(response: ServerResponse, status: number, message: string) => void} */
function refuse(response, status, message) {
  begin(response, status, "text/plain").end(message);
}
