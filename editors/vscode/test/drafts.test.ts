// Drafts are shared between windows, and the version that an editor began from is not.
import { expect, test, vi } from "vitest";
import type { Memento } from "vscode";
import { Drafts } from "../src/client/definitions/drafts";
import { scratchFolder } from "./scratch";

vi.mock("vscode", () => import("./fake-vscode"));

const address = { kind: "playbook", name: "tidy", source: "home" } as const;

function inWindow(folder: string) {
  const state = new Map();
  const get = (key: string, otherwise: unknown) => state.get(key) ?? otherwise;
  return new Drafts(folder, { get, update: state.set.bind(state) } as unknown as Memento);
}

test("a window that reads a later version does not move another's base", () => {
  const folder = scratchFolder();
  const editing = inWindow(folder);
  const reading = inWindow(folder);
  editing.setBase(address, 1);
  reading.setBase(address, 2);
  editing.keep({ address, text: "mine", base: editing.baseOf(address) });
  expect(reading.get(address)).toEqual({ address, text: "mine", base: 1 });
  expect(reading.addresses()).toEqual([address]);
  reading.drop(address);
  expect(editing.addresses()).toEqual([]);
});
