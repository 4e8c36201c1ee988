// Finds the operations that the client half calls, and any call that could hide one.
import * as fs from "node:fs";
import { join, relative } from "node:path";
import ts from "typescript";

const repository = join(import.meta.dirname, "../../..");
const extension = join(repository, "editors/vscode");

/** Source texts, by path from the extension's folder. */
export type Sources = Record<string, string>;

const HELPER = "src/client/mutations/mutate.ts";
const SENDERS = ["src/client/daemon/link.ts", "src/client/daemon/socket.ts"];
/** These follow the user's typing, so they have no prompt and nothing to read back. */
const REPORTS: Record<string, string> = {
  "journal::saved": "src/client/files/saves.ts",
  "editor::unsaved": "src/client/files/unsaved.ts",
};

/**
 * Reads all sources but the companion half, which has its own guard and no token for operations.
 */
export function readSources(): Sources {
  const files = ["src", "webview"].flatMap((folder) =>
    fs
      .readdirSync(join(extension, folder), { recursive: true, encoding: "utf8" })
      .filter((path) => /\.tsx?$/.test(path) && !path.startsWith("companion/"))
      .map((path) => join(extension, folder, path)),
  );
  return Object.fromEntries(
    files.map((file) => [relative(extension, file), fs.readFileSync(file, "utf8")]),
  );
}

export function readScopes(): Map<string, string> {
  const { paths } = JSON.parse(fs.readFileSync(join(repository, "docs/openapi.json"), "utf8"));
  const posts = Object.values<{ post?: Record<string, string> }>(paths).flatMap(
    ({ post }) => post ?? [],
  );
  return new Map(posts.map((post) => [post.operationId, post["x-scope"]]));
}

/** Whether `dry_run: true` is the last property, so that no spread can override it. */
function isDryRun(request: ts.Expression | undefined): boolean {
  const last = request && ts.isObjectLiteralExpression(request) && request.properties.at(-1);
  return Boolean(last && last.getText() === "dry_run: true");
}

export function survey(sources: Sources, scopes = readScopes()) {
  const mutations = new Set<string>();
  const violations: string[] = [];

  function noteCall(file: string, call: ts.CallExpression) {
    const [id, request] = call.arguments;
    if (!id || !ts.isStringLiteral(id)) {
      if (file !== HELPER) violations.push(`${file} calls an operation that it does not name`);
    } else if (scopes.get(id.text) !== "read" && !isDryRun(request)) {
      mutations.add(id.text);
      if (REPORTS[id.text] !== file) {
        violations.push(`${file} calls ${id.text} without the helper`);
      }
    }
  }

  function visit(file: string, node: ts.Node) {
    const { parent } = node;
    if (ts.isPropertyAssignment(node) && node.name.getText() === "operation") {
      if (ts.isStringLiteral(node.initializer)) mutations.add(node.initializer.text);
      else violations.push(`${file} declares an operation that it does not name`);
    } else if (ts.isIdentifier(node) || ts.isStringLiteral(node)) {
      const isCalled =
        ts.isPropertyAccessExpression(parent) &&
        ts.isCallExpression(parent.parent) &&
        parent.parent.expression === parent;
      if (node.text === "call" && isCalled) {
        noteCall(file, parent.parent as ts.CallExpression);
      } else if (node.text === "call") {
        violations.push(`${file} takes hold of \`call\``);
      } else if (
        /^(fetch|fetchOverSocket|logIn|XMLHttpRequest|(node:)?(https?|net))$/.test(node.text) &&
        !SENDERS.includes(file)
      ) {
        violations.push(`${file} uses ${node.text}`);
      } else if (node.text.includes("/api/")) {
        violations.push(`${file} names a route`);
      }
    }
    ts.forEachChild(node, (child) => visit(file, child));
  }

  for (const [file, text] of Object.entries(sources)) {
    visit(file, ts.createSourceFile(file, text, ts.ScriptTarget.Latest, true));
  }
  const byScope: Record<string, string[]> = {};
  for (const id of [...mutations].sort()) (byScope[scopes.get(id) ?? "unknown"] ??= []).push(id);
  return { byScope, violations };
}
