// Lines that Sidebench put back after the agent's stale write.
import type { MessageOf } from "@sidebench/client";
import { Bandage } from "lucide-react";
import { FileLink } from "../base/FileLink";
import { useHost } from "../base/host";
import { Clashes } from "../diff/Clashes";
import { DiffCard } from "../diff/DiffCard";

export function Repair({ repair }: { repair: MessageOf<"repair"> }) {
  const { ReverseRepairButton } = useHost();
  const { path, patch, conflicts, joined_at } = repair;
  return (
    <section className="repair" aria-label={`Repair of ${path}`}>
      <header>
        <Bandage size={14} />
        <p className="grow">
          <strong>Repaired.</strong> The agent wrote over newer edits, and Sidebench put them back.
        </p>
        <ReverseRepairButton repair={repair} />
      </header>
      {joined_at !== null && (
        <p>
          The two changes touch at <FileLink path={path} line={joined_at} />, and both were kept.
          Check that they work together.
        </p>
      )}
      <DiffCard path={path} patch={patch} />
      <Clashes conflicts={conflicts} />
    </section>
  );
}
