// Stores a board in a file. Each change reads and writes it synchronously, so changes cannot
// interleave and an edit by hand takes effect at once.
import * as fs from "node:fs";
import { CanvasError } from "@github/copilot-sdk/extension";
import { asBoard, emptyBoard } from "./board.mjs";

/** @import { Board } from "./board.mjs" */

/** @type {(file: string) => Board} */
export function readBoard(file) {
  if (!fs.existsSync(file)) return emptyBoard();
  try {
    return asBoard(JSON.parse(fs.readFileSync(file, "utf8")));
  } catch (error) {
    const reason = error instanceof Error ? error.message : String(error);
    throw new CanvasError(
      "damaged_board",
      `${file} cannot be read, and is left as it is: ${reason}`,
    );
  }
}

/**
 * Nothing is kept of a change that throws.
 * @type {<Result>(file: string, change: (board: Board) => Result) => Result}
 */
export function changeBoard(file, change) {
  const board = readBoard(file);
  const result = change(board);
  const draft = `${file}.${process.pid}.draft`;
  fs.writeFileSync(draft, `${JSON.stringify(board, null, 2)}\n`, { flush: true });
  fs.renameSync(draft, file);
  return result;
}

/**
 * For showing: a file that cannot be read gives an empty board, and the reason.
 * @type {(file: string) => { board: Board, damage: string | null }}
 */
export function inspectBoard(file) {
  try {
    return { board: readBoard(file), damage: null };
  } catch (error) {
    if (error instanceof CanvasError) return { board: emptyBoard(), damage: error.message };
    throw error;
  }
}

/**
 * Makes way for a new board, and gives the damaged file's new name.
 * @type {(file: string) => string}
 */
export function setAside(file) {
  if (inspectBoard(file).damage === null) {
    throw new CanvasError("not_damaged", "The board can be read again, so it was kept.");
  }
  const kept = `${file}.damaged-${Date.now()}`;
  fs.renameSync(file, kept);
  return kept;
}

/**
 * Leaves a value for the process that takes this one's place in a reload.
 * @type {(file: string, value: unknown, owners?: number[]) => void}
 */
export function handOver(file, value, owners = [process.pid]) {
  const draft = `${file}.${process.pid}.draft`;
  fs.writeFileSync(draft, JSON.stringify({ owners, value }));
  fs.renameSync(draft, file);
}

/**
 * What the process before this one left, if it still runs. It does so in a reload, and not after a
 * crash or a restart.
 * @type {(file: string) => unknown}
 */
export function takeOver(file) {
  try {
    const stored = /** @type {unknown} */ (JSON.parse(fs.readFileSync(file, "utf8")));
    const { owners, value } = /** @type {{ owners: number[], value: unknown }} */ (stored);
    const running = owners.filter((pid) => pid !== process.pid && isRunning(pid));
    if (running.length === 0) return undefined;
    // The old process stays an owner, because it goes on if this one fails to start.
    handOver(file, value, [...running, process.pid]);
    return value;
  } catch {
    return undefined;
  }
}

/** @param {number} pid */
function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
