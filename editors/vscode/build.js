// Bundles the extension and packs it as dist/sidebench.vsix.
import { copyFile, readFile, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import react from "@vitejs/plugin-react";
import { createVSIX } from "@vscode/vsce";
import { build } from "vite";

const root = import.meta.dirname;
/** Holds exactly what goes into the VSIX. */
const staged = join(root, "dist/package");

await build({
  root,
  configFile: false,
  logLevel: "warn",
  ssr: { noExternal: true },
  build: {
    ssr: "src/extension.ts",
    target: "node20",
    outDir: staged,
    license: { fileName: "THIRD-PARTY-LICENSES.md" },
    rolldownOptions: {
      external: ["vscode"],
      output: { format: "cjs", entryFileNames: "extension.cjs" },
    },
  },
});

await build({
  root,
  configFile: false,
  logLevel: "warn",
  plugins: [react()],
  build: {
    target: "chrome122",
    outDir: join(staged, "webview"),
    license: { fileName: "THIRD-PARTY-LICENSES.md" },
    cssCodeSplit: false,
    modulePreload: false,
    // Lowering `light-dark()` needs colours that are known when building, and the theme's are not.
    cssTarget: "chrome123",
    rolldownOptions: {
      input: join(root, "webview/main.tsx"),
      output: {
        codeSplitting: false,
        entryFileNames: "transcript.js",
        assetFileNames: "transcript.css",
      },
    },
  },
});

for (const file of ["README.md", "icon.svg", "../../LICENSE-MIT", "../../LICENSE-APACHE"]) {
  await copyFile(join(root, file), join(staged, basename(file)));
}

const manifest = JSON.parse(await readFile(join(root, "package.json"), "utf8"));
delete manifest.dependencies;
delete manifest.devDependencies;
manifest.files = ["**"];
await writeFile(join(staged, "package.json"), JSON.stringify(manifest, null, 2));

await createVSIX({
  cwd: staged,
  packagePath: join(root, "dist/sidebench.vsix"),
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
