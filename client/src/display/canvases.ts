// How canvases, their extensions and their logs are described.
import type { CanvasDeclaration, CanvasExtension, CanvasLogEntry } from "../index";
import { sentence } from "./words";

export const EXTENSION_SOURCES: Record<CanvasExtension["source"], string> = {
  workspace: "workspace",
  home: "home",
  copilot: "~/.copilot",
};

export const LOG_SOURCES: Record<CanvasLogEntry["source"], string> = {
  log: "log",
  stray: "stdout",
  stderr: "stderr",
  host: "Sidebench",
};

const EXTENSION_RISK = "An extension is a program that runs as you";
const TRUST_REACH =
  "Trust covers the whole workspace, with its other extensions and its agents' hooks";

export const LINK_RISK =
  "Its prompts then go to that run without asking. With many canvases, any program on this machine can send one.";

export function nameOfCanvas({ id, displayName }: CanvasDeclaration): string {
  return displayName.trim() || id;
}

/** Makes a sentence of a message. A leading path or name keeps its case. */
export function asSentence(message: string): string {
  return sentence(message.replace(/^the /, "The "));
}

/** Adds the risk of trusting an extension to the daemon's refusal, unless the refusal states it. */
export function withExtensionRisk(refusal: string): string {
  const parts = refusal.includes(EXTENSION_RISK) ? [refusal] : [refusal, EXTENSION_RISK];
  return [...parts, TRUST_REACH].map(asSentence).join(" ");
}
