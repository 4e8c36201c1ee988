// Asks the TypeScript compiler about the declaration files of the pinned SDK.
import { fileURLToPath } from "node:url";
import ts from "typescript";

export const SDK = new URL("../sdk/node_modules/@github/copilot-sdk/", import.meta.url);

const FILE = fileURLToPath(new URL("dist/claims.ts", SDK));
const PREAMBLE = `
  import type * as sdk from "./index.js";
  import type * as rpc from "./generated/rpc.js";
  import type { SDK_PROTOCOL_VERSION } from "./sdkProtocolVersion.js";
  /** With no field left out, at any depth. */
  type Whole<T> = rpc.CanvasJsonSchema extends T ? T : { [K in keyof T]-?: Whole<T[K]> };
  /** Only \`true\` if neither has a field, or a type of a field, that the other lacks. */
  type Same<A, B> = [Whole<A>, Whole<B>] extends [Whole<B>, Whole<A>] ? true : false;
`;

/** A type, which may use the names above, and a value that should match it with no extra field. */
export type Claim = [type: string, value: unknown];

/** The compiler's error for each claim, or null if it has none. */
export function objections(claims: Claim[]): (string | null)[] {
  const lines = claims.map(
    ([type, value], n) => `const _${n}: ${type} = ${JSON.stringify(value)};`,
  );
  const text = [...lines, PREAMBLE].join("\n");
  const options: ts.CompilerOptions = {
    strict: true,
    lib: ["lib.es2023.d.ts"],
    types: [],
    module: ts.ModuleKind.ESNext,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => (path === FILE ? text : ts.sys.readFile(path));
  const program = ts.createProgram([FILE], options, host);
  const source = program.getSourceFile(FILE);
  const found = claims.map((): string | null => null);
  const faults = [program.getSyntacticDiagnostics(source), program.getSemanticDiagnostics(source)];
  for (const { start = 0, messageText } of faults.flat()) {
    const line = text.slice(0, start).split("\n").length - 1;
    const message = ts.flattenDiagnosticMessageText(messageText, "\n");
    // A name that the SDK no longer has would otherwise be `any`, and fit everything.
    if (line >= lines.length) throw new Error(message);
    found[line] = `${message}\nin ${lines[line]}`;
  }
  return found;
}
