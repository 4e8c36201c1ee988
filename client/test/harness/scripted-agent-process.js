// The process of a test's agent. It relays ACP between the daemon and the test's socket, and does
// for the test what only the agent's own process can: write a file as itself, or crash.
import { writeFileSync, writeSync } from "node:fs";
import { connect } from "node:net";
import process from "node:process";
import { createInterface } from "node:readline";

const socket = connect(process.argv[2]);
process.stdin.pipe(socket);
for await (const line of createInterface({ input: socket })) {
  const { write, crash } = JSON.parse(line);
  if (write) {
    writeFileSync(write.path, write.text);
  } else if (crash) {
    writeSync(2, crash);
    process.exit(1);
  } else {
    process.stdout.write(`${line}\n`);
  }
}
process.exit();
