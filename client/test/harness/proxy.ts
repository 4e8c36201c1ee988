// A TCP proxy on loopback that records what clients send, and can drop its connections or keep them
// open and forward nothing.
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import type { AtEnd } from "./bench";

export type Proxy = Awaited<ReturnType<typeof startProxy>>;

export async function startProxy(
  target: string,
  atEnd: AtEnd = onTestFinished,
  { records = true } = {},
) {
  const recordings: Buffer[][] = [];
  const sockets = new Set<Socket>();
  let refusing = false;

  const server = createServer({ noDelay: true }, (downstream) => {
    if (refusing) return void downstream.destroy();
    const upstream = connect({
      port: Number(new URL(target).port),
      host: "127.0.0.1",
      noDelay: true,
    });
    for (const socket of [downstream, upstream]) {
      sockets.add(socket);
      socket.on("error", () => {
        downstream.destroy();
        upstream.destroy();
      });
      socket.on("close", () => sockets.delete(socket));
    }
    const recording: Buffer[] = [];
    recordings.push(recording);
    if (records) downstream.on("data", (bytes) => recording.push(bytes));
    downstream.pipe(upstream).pipe(downstream);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  /** Cuts every connection, and refuses new ones until `restore`. */
  function drop() {
    refusing = true;
    for (const socket of sockets) socket.destroy();
  }
  atEnd(() => {
    drop();
    server.close();
  });

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Every byte that each connection's client has sent. */
    sent: () => recordings.map((recording) => Buffer.concat(recording).toString()),
    drop,
    restore: () => (refusing = false),
    /** Leaves the current connections open and silent. New ones work. */
    stall() {
      for (const socket of sockets) socket.unpipe();
    },
  };
}
