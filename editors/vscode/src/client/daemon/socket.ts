// `fetch` over a unix socket, which is how an editor on another machine reaches the daemon.
import { request, type IncomingMessage } from "node:http";
import { Readable } from "node:stream";

/** Sends one request. It follows no redirect, and sends a body only if that is a string. */
export function fetchOverSocket(
  socketPath: string,
  url: URL,
  { method, headers, body, signal }: RequestInit = {},
): Promise<Response> {
  const options = {
    socketPath,
    method,
    headers: Object.fromEntries(new Headers(headers)),
    signal: signal ?? undefined,
  };
  return new Promise<IncomingMessage>((resolve, reject) =>
    request(url, options, resolve)
      .on("error", reject)
      .end(typeof body === "string" ? body : undefined),
  ).then(responseOf);
}

function responseOf(message: IncomingMessage): Response {
  const headers = Object.entries(message.headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  const body = Readable.toWeb(message) as ReadableStream<Uint8Array>;
  return new Response(body, { status: message.statusCode, headers });
}
