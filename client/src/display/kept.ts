// Words for kept files: the earlier bytes of secret, large and ignored files.
import type { Kept, NotKept } from "../index";

/** Each of these can follow "is not kept:". */
const REASONS: Record<Kept["state"], string> = {
  kept: "its copy in Sidebench's home is missing or damaged",
  over_budget: "it did not fit within kept_max_bytes",
  disk_full: "the disk was too full",
  appended: "the file was only appended to",
  overwritten: "an untraced command wrote into it, and there was no room to copy it beforehand",
  missed: "Sidebench was not answering at the time",
  unreadable: "it could not be read",
  repeated: "only the version from before the run's first write is",
  expired: "it was older than kept_days",
  forgotten: "it was forgotten",
};

/** The reasons that a dry run gives, which are about the future. */
const OBSTACLES: Partial<Record<Kept["state"], string>> = {
  over_budget: "it does not fit within kept_max_bytes",
  disk_full: "the disk is too full to keep it",
};

/** A size as the daemon words it. */
export function sizeLabel(bytes: number): string {
  if (bytes < 1000) return bytes === 1 ? "1 byte" : `${bytes} bytes`;
  if (bytes < 999_950) return `${(bytes / 1e3).toFixed(1)} kB`;
  if (bytes < 999_950_000) return `${(bytes / 1e6).toFixed(1)} MB`;
  return `${(bytes / 1e9).toFixed(1)} GB`;
}

/** A state from a later release is shown by its id. */
export function whyNotKept(state: Kept["state"]): string {
  const known: Partial<Record<string, string>> = REASONS;
  return known[state] ?? state.replaceAll("_", " ");
}

/** The few words that a row has in place of line counts. */
export function keptLabel({ size, state }: Kept): string {
  return `${sizeLabel(size)} ${state === "kept" ? "kept" : "not kept"}`;
}

export function describeKept({ size, state }: Kept): string {
  const subject = `What it held before (${sizeLabel(size)})`;
  return state === "kept"
    ? `${subject} is kept, and can be brought back.`
    : `${subject} is not kept: ${whyNotKept(state)}.`;
}

/** Why a deletion would not keep a file or folder. */
export function whyFinal({ state }: NotKept): string {
  if (state === null) return "a build makes it again";
  return OBSTACLES[state] ?? whyNotKept(state);
}
