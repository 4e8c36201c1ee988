// Loaded before an extension, so that Node resolves the SDK to the bundle beside this file.
import module from "node:module";

const NAMES = ["@github/copilot-sdk", "@github/copilot-sdk/extension"];
const AS_HOOKS = "?hooks";
const bundle = import.meta.url.replace(/[^/]+$/, "sdk.mjs");

export function resolve<Context, Resolved>(
  specifier: string,
  context: Context,
  next: (specifier: string, context: Context) => Resolved,
): Resolved | { url: string; shortCircuit: true } {
  return NAMES.includes(specifier) ? { url: bundle, shortCircuit: true } : next(specifier, context);
}

// Node 22.15 added hooks that need no thread of their own, and later releases deprecate the others.
const { registerHooks } = module as { registerHooks?: (hooks: { resolve: unknown }) => void };
if (registerHooks) registerHooks({ resolve });
else if (!import.meta.url.endsWith(AS_HOOKS)) module.register(import.meta.url + AS_HOOKS);
