// Says how to launch the Chromium of this machine.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export function chromiumOptions() {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, "chromium"));
  const executablePath = process.env.SIDEBENCH_CHROMIUM ?? onPath.find(existsSync);
  if (!executablePath) throw new Error("Put chromium on PATH, or set SIDEBENCH_CHROMIUM.");
  return { executablePath, args: ["--disable-gpu", "--disable-quic"] };
}
