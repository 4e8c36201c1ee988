// A typed client for the Sidebench daemon. It needs `fetch` and nothing of the DOM.
export * from "./client";
export * from "./drafts";
export * from "./errors";
export * from "./events";
export type * from "./wire";
export { uncommittedHunks } from "./uncommitted";
export { UnsavedReporter } from "./unsaved";
export * from "./work-states";
