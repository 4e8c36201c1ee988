// One request with exactly these headers, which neither a browser nor `fetch` would send.
import { request } from "node:http";

export const WEBSOCKET = {
  connection: "Upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": Buffer.alloc(16).toString("base64"),
};

/** Resolves to the status, which is 101 for a WebSocket that is accepted. */
export function rawRequestStatus(url: string, headers: Record<string, string>): Promise<number> {
  return new Promise((resolve, reject) => {
    request(url, { headers, agent: false })
      .on("response", (response) => resolve(response.resume().statusCode ?? 0))
      .on("upgrade", (response, socket) => {
        socket.destroy();
        resolve(response.statusCode ?? 0);
      })
      .on("error", reject)
      .end();
  });
}
