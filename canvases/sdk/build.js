// Bundles the unmodified SDK as dist/sdk.mjs, beside dist/resolver.mjs.
import { execFileSync } from "node:child_process";
import { appendFile, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "vite";

const root = import.meta.dirname;
const [lock, installed] = ["package-lock.json", "node_modules/.installed-lock"].map((file) =>
  join(root, file),
);
const locked = await readFile(lock, "utf8");
if ((await readFile(installed, "utf8").catch(() => null)) !== locked) {
  // On the command line, because an npm that runs this script passes on its own settings.
  const flags = ["--omit=optional", "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", ["ci", "--prefix", root, ...flags], { stdio: "inherit" });
  await writeFile(installed, locked);
}

for (const name of ["resolver", "sdk"]) {
  await build({
    root,
    configFile: false,
    logLevel: "warn",
    ssr: { noExternal: true },
    build: {
      ssr: `src/${name}.ts`,
      target: "node20",
      emptyOutDir: name === "resolver",
      license: name === "sdk" && { fileName: "licenses.md" },
      rolldownOptions: {
        // It hosts Copilot's own runtime through koffi, which an extension never asks for.
        external: [/ffiRuntimeHost\.js$/],
        output: { entryFileNames: `${name}.mjs`, codeSplitting: false },
      },
    },
  });
}
const licenses = await readFile(join(root, "dist/licenses.md"), "utf8");
await appendFile(join(root, "dist/sdk.mjs"), licenses.replaceAll(/^/gm, "// "));
