// The variables that give a daemon other assets than those embedded in it.
import { resolve } from "node:path";

const NAMES = ["SIDEBENCH_PAGE_DIR", "SIDEBENCH_VSIX", "SIDEBENCH_CANVAS_SDK"];

/** The variables that are set, with their paths made absolute. */
export function assetOverrides(): Record<string, string> {
  return Object.fromEntries(
    NAMES.flatMap((name) => {
      const path = process.env[name];
      return path ? [[name, resolve(path)]] : [];
    }),
  );
}
