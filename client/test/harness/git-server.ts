// A git server on loopback, with one bare repository that takes pushes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import type { Bench } from "./bench";

/** Resolves to the URL of the repository, which is `../remote.git` from the workspace. */
export async function startGitServer(bench: Bench) {
  bench.git("init", "-q", "--bare", "-b", "main", "../remote.git");
  const args = ["daemon", "--inetd", "--export-all", "--enable=receive-pack"];
  // `git daemon` cannot choose a free port, so this listens and hands it each connection.
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    const child = spawn("git", [...args, `--base-path=${bench.scratch}`], {
      env: bench.env,
      stdio: ["pipe", "pipe", "ignore"],
    });
    socket.on("error", () => child.kill());
    child.stdin.on("error", () => socket.destroy());
    socket.pipe(child.stdin);
    child.stdout.pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `git://127.0.0.1:${(server.address() as AddressInfo).port}/remote.git`;
}
