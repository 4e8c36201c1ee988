// A TCP proxy on loopback that can drop its connections, or keep them open and forward nothing.
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { onTestFinished } from "vitest";

export async function startProxy(target: string) {
  const sockets = new Set<Socket>();
  let refusing = false;

  const server = createServer((near) => {
    if (refusing) return void near.destroy();
    const far = connect(Number(new URL(target).port), "127.0.0.1");
    for (const socket of [near, far]) {
      sockets.add(socket);
      socket.on("error", () => socket.destroy());
      socket.on("close", () => sockets.delete(socket));
    }
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  /** Cuts every connection, and refuses new ones until `mend`. */
  function drop() {
    refusing = true;
    for (const socket of sockets) socket.destroy();
  }
  onTestFinished(() => {
    drop();
    server.close();
  });

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    drop,
    mend: () => (refusing = false),
    /** Leaves the current connections open and silent. New ones work. */
    stall: () => sockets.forEach((socket) => socket.unpipe()),
  };
}
