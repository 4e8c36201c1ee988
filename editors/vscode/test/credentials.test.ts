// Whose credentials are whose: by product, by daemon and by half.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { CredentialStore } from "../src/connection/credential-store";
import { daemonKey } from "../src/connection/daemon";
import { findProduct } from "../src/connection/product";
import { EventEmitter } from "./fake-vscode";
import { scratchFolder } from "./scratch";

vi.mock("vscode", () => import("./fake-vscode"));

test.each([
  ["vscode", "code", "code", "com.microsoft.VSCode"],
  ["vscode-insiders", "code-insiders", "code-insiders", "com.microsoft.VSCodeInsiders"],
  ["vscodium", "codium", "codium", "com.vscodium"],
  ["code-oss", "code-server", "code-server", "com.coder.code-server"],
  ["code-oss", "code-oss", undefined, "editor.code-oss"],
  ["new+fork", "code", undefined, "editor.new-fork"],
])("scheme %s in application %s is the editor %s", async (uriScheme, name, editor, appId) => {
  const appRoot = scratchFolder();
  writeFileSync(join(appRoot, "product.json"), JSON.stringify({ applicationName: name }));
  expect(await findProduct({ uriScheme, appRoot })).toEqual({ editor, appId });
});

test("windows agree on a daemon's key, and another machine or home has another", async () => {
  const here = join(scratchFolder(), "storage");
  const remote = scratchFolder();
  const racing = await Promise.all([1, 2, 3, 4].map(() => daemonKey(here, "/home/me/.sidebench")));
  expect(new Set(racing).size).toBe(1);
  expect(await daemonKey(here, "/home/me/.sidebench")).toBe(racing[0]);
  expect(await daemonKey(remote, "/home/me/.sidebench")).not.toBe(racing[0]);
  expect(await daemonKey(here, "/home/me/other")).not.toBe(racing[0]);
});

/** Storage as desktop windows share it. */
function sharedStorage() {
  const secrets = new Map<string, string>();
  const state = new Map<string, unknown>();
  const changed = new EventEmitter<{ key: string }>();
  const storage = {
    globalState: { get: state.get.bind(state), update: state.set.bind(state) },
    secrets: {
      get: async (key: string) => secrets.get(key),
      async store(key: string, value: string) {
        secrets.set(key, value);
        changed.fire({ key });
      },
      onDidChange: changed.event,
    },
  };
  return { secrets, state, open: (key: string) => new CredentialStore(storage as never, key) };
}

test("the token is a secret, the port is state, and a later window loads both", async () => {
  const { secrets, state, open } = sharedStorage();
  await open("companion").store({ port: 1 }, "token");
  expect([...secrets.values()]).toEqual(["token"]);
  expect([...state.values()]).toEqual([{ port: 1 }]);
  const later = open("companion");
  await later.load();
  expect(later.source.current()).toEqual({ port: 1, token: "token" });
});

test("each open window hears once of a new credential, and never of the other half's", async () => {
  const { open } = sharedStorage();
  const windows = [open("companion"), open("companion")];
  const heard = vi.fn();
  for (const { source } of windows) source.onDidChange(() => heard(source.current()));
  await open("client").store({ port: 2 }, "client token");
  await windows[0].store({ port: 1 }, "token");
  expect(heard.mock.calls.flat()).toEqual(Array(2).fill({ port: 1, token: "token" }));
});

test("a port alone is no credential, and changing it keeps the token", async () => {
  const store = sharedStorage().open("companion");
  await store.store({ port: 1 });
  expect(store.source.current()).toBeUndefined();
  await store.store({ port: 1 }, "token");
  await store.store({ port: 2 });
  expect(store.source.current()).toEqual({ port: 2, token: "token" });
});
