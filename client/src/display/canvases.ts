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

export const EXTENSION_RISK = "An extension is a program that runs as you";

export const LINK_RISK =
  "Its prompts then go to that run without asking. Other programs on this machine can make many canvases send one.";

export function nameOfCanvas({ id, displayName }: CanvasDeclaration): string {
  return displayName.trim() || id;
}

/** A message that starts with a path or a name keeps its case. */
export function asSentence(message: string): string {
  return sentence(message.replace(/^the /, "The "));
}

export function failureText({ message, hint }: NonNullable<CanvasExtension["failure"]>): string {
  return [message, hint].flatMap((part) => (part ? asSentence(part) : [])).join(" ");
}

/** The daemon's reason for a refusal, with the risk unless it names that itself. */
export function withExtensionRisk(refusal: string): string {
  const parts = refusal.includes(EXTENSION_RISK) ? [refusal] : [refusal, EXTENSION_RISK];
  return parts.map(asSentence).join(" ");
}
