// What both `@github/copilot-sdk` and its `/extension` resolve to. The second adds one name to the first.
export * from "@github/copilot-sdk";
export { joinSession } from "@github/copilot-sdk/extension";
