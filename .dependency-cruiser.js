// The import rules that `npm run lint` checks. A type-only import counts like any other.

/**
 * The folders of each package, lowest first. A file may import from its own folder and from those
 * listed before it, so folders cannot form a cycle. "." stands for the files directly in the root.
 */
const FOLDER_ORDER = {
  "web/src": [
    "shared/lib",
    "shared/ui",
    "shared/daemon",
    "shared/authors",
    "shared/editor",
    "shared/open-files",
    "shared/tabs",
    "shared/workspace",
    "shared/panes",

    "features/search",
    "features/git",
    "features/presence",
    "features/tree",
    "features/ide",
    "features/undo",
    "features/changes",
    "features/journal",
    "features/files",
    "features/worktrees",
    "features/launch",
    "features/definitions",
    "features/schedules",
    "features/runs",
    "features/review",
    "features/episodes",
    "features/companion",
    "features/attention",
    "features/canvases",
    "features/remedies",

    "shell",
    "styles",
    ".",
  ],
  "components/src": ["base", "diff", "markdown", "transcript", "prompt", "run", "styles", "."],
  "editors/vscode/src": [
    "connection",
    "companion",
    "client/daemon",
    "client/display",
    "client/mutations",
    "client/definitions",
    "client/diffs",
    "client/files",
    "client/transcript",
    "client/views",
    "client",
    "status",
    ".",
  ],
  "agent-tests/src": ["model", "agents", ".", "drivers", "lost-edits", "launcher"],
};

/** Matches the files directly in one folder. */
function filesIn(root, folder) {
  return folder === "." ? `^${root}/[^/]+$` : `^${root}/${folder}/[^/]+$`;
}

function orderRules(root, folders) {
  const patterns = folders.map((folder) => filesIn(root, folder));
  const rules = [
    {
      name: "unlisted-folder",
      comment: "Add this file's folder to FOLDER_ORDER in .dependency-cruiser.js.",
      from: { path: `^${root}/`, pathNot: patterns },
      to: {},
    },
  ];
  for (const [index, pattern] of patterns.entries()) {
    rules.push({
      name: "folder-order",
      comment: "A file may import only from folders that FOLDER_ORDER lists before its own.",
      from: { path: pattern },
      to: { path: `^${root}/`, pathNot: patterns.slice(0, index + 1) },
    });
  }
  return rules;
}

const rules = [
  {
    name: "import-cycle",
    comment: "Move what both files need into one of them, or into a third file.",
    from: {},
    to: { circular: true },
  },
  {
    name: "unresolved-import",
    comment: "The other rules cannot check an import that does not resolve.",
    from: {},
    // VS Code provides its API at run time.
    to: { couldNotResolve: true, pathNot: "^vscode$" },
  },
  {
    name: "extension-imports-page",
    comment: "Put what both the page and the extension show in components/.",
    from: { path: "^editors/" },
    to: { path: "^web/" },
  },
  {
    name: "page-imports-extension",
    comment: "Put what both the page and the extension show in components/.",
    from: { path: "^web/src/" },
    to: { path: "^editors/" },
  },
  {
    name: "path-into-components",
    comment: "Import @sidebench/components by name, so that only its exports are used.",
    from: { path: "^(web|editors)/" },
    to: { path: "^components/", dependencyTypes: ["local"] },
  },
  {
    name: "library-imports-its-user",
    comment: "client/ and components/ must not know of the page or the extension.",
    from: { path: "^(client|components)/src/" },
    to: { path: "^(web|editors)/" },
  },
  {
    name: "components-outside-a-browser",
    comment: "The client and the extension's host process have no DOM.",
    from: { path: "^(client|editors/vscode)/src/" },
    to: { path: "^components/" },
  },
  ...Object.entries(FOLDER_ORDER).flatMap(([root, folders]) => orderRules(root, folders)),
];

export default {
  forbidden: rules.map((rule) => ({ ...rule, severity: "error" })),
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["types", "import", "node", "default"],
    },
  },
};
