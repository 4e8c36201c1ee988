// The embedded editor's credential, and its way to the daemon through a unix socket.
import { once } from "node:events";
import { createServer, type RequestListener, type ServerResponse } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { Link } from "../src/client/daemon/link";
import { embeddedCredential } from "../src/connection/embedded";
import { scratchFolder } from "./scratch";

vi.mock("vscode", () => import("./fake-vscode"));

const CODE_SERVER = { editor: "code-server", appId: "com.coder.code-server" };
const HANDED = { token: "secret", root: "/near/shop", folder: "/far/shop" };
const read = (handed: object, product = CODE_SERVER) =>
  embeddedCredential(product, JSON.stringify(handed));

test.each([{ port: 1234 }, { socket: "/far/api" }])("%o is taken, to read only", (address) => {
  const handed = { ...HANDED, ...address };
  expect(read({ ...handed, scopes: ["steer"] })).toEqual({ ...handed, scopes: ["read"] });
});

test("an editor that only inherits the variable, or lacks it, is not embedded", () => {
  expect(read({ ...HANDED, port: 1 }, { editor: "code", appId: "code" })).toBeUndefined();
  expect(embeddedCredential(CODE_SERVER, "")).toBeUndefined();
});

test.each([
  "{secret",
  JSON.stringify(HANDED),
  JSON.stringify({ ...HANDED, port: 0 }),
  JSON.stringify({ ...HANDED, port: 1, folder: "shop" }),
])("%s is refused without being quoted", (handed) => {
  expect(() => embeddedCredential(CODE_SERVER, handed)).toThrow(
    /^SIDEBENCH_EMBEDDED is not as the daemon sets it\.$/,
  );
});

async function linkTo(answer: RequestListener) {
  const socket = join(scratchFolder(), "api");
  const server = createServer(answer);
  await once(server.listen(socket), "listening");
  const credential = read({ ...HANDED, socket });
  const link = new Link({ current: () => credential, onDidChange: () => ({ dispose() {} }) });
  onTestFinished(() => {
    link.dispose();
    server.close().closeAllConnections();
  });
  return { link, server };
}

test("a call goes through the socket, and a refusal keeps its code", async () => {
  const { link, server } = await linkTo((request, response) => {
    const { url, headers } = request;
    if (url?.endsWith("cancel")) response.writeHead(403).end('{"error":{"code":"forbidden"}}');
    else void text(request).then((body) => response.end(JSON.stringify({ url, headers, body })));
  });
  expect(await link.client.call("runs::list", { path: "é" })).toMatchObject({
    url: "/api/v1/runs/list",
    headers: { host: "127.0.0.1", authorization: "Bearer secret" },
    body: '{"path":"é"}',
  });
  const cancel = () => link.client.call("runs::cancel", { run_id: "r" });
  await expect(cancel()).rejects.toMatchObject({ code: "forbidden" });
  server.close().closeAllConnections();
  await expect(cancel()).rejects.toMatchObject({ code: "unreachable" });
});

test("the stream is live through the socket, resumes after a cut, and closes with the link", async () => {
  const streams: ServerResponse[] = [];
  const { link } = await linkTo((_, response) => {
    response.writeHead(200, { "sidebench-cursor": "7" }).write(": connected\n\n");
    streams.push(response);
  });
  const events: string[] = [];
  link.onEvent(({ type }) => events.push(type));
  link.connect();
  await expect.poll(() => link.state).toBe("live");
  expect([link.canUse("steer"), link.embeddedIn]).toEqual([
    false,
    { path: "/far/shop", realPath: "/near/shop" },
  ]);
  streams[0].write("id: 9\nevent: journal::updated\ndata: {}\n\n");
  await expect.poll(() => events).toEqual(["journal::updated"]);
  streams[0].destroy();
  await expect.poll(() => streams[1]?.req.url, { timeout: 5_000 }).toBe("/api/v1/events?after=9");
  link.dispose();
  await expect.poll(() => streams[1].closed).toBe(true);
});
