// Lines that Sidebench put back after the agent's stale write, and the one step that reverses that.
import type { MessageOf } from "@sidebench/client";
import { useMutation } from "@tanstack/react-query";
import { Bandage } from "lucide-react";
import { Clashes } from "../attention/Clashes";
import { useOperation } from "../daemon/use-operation";
import { DiffCard } from "../diff/DiffCard";
import { Failure } from "../ui/Failure";
import { perform } from "../undo/actions";
import { reversal } from "../undo/plan";
import { useWorkspace } from "../workspace/context";

export function Repair({ repair }: { repair: MessageOf<"repair"> }) {
  const { api } = useWorkspace();
  const { path, patch, conflicts, undo_id } = repair;
  // It may have been reversed anywhere, and only the journal knows.
  const report = useOperation("journal::undo", { undo_id, dry_run: true }).data;
  const reversed = report?.complete && !report.files.some(({ changed }) => changed);
  const reversing = useMutation({ mutationFn: () => perform(api, reversal("Repair", undo_id)) });
  return (
    <section className="repair" aria-label={`Repair of ${path}`}>
      <header>
        <Bandage size={14} />
        <p className="grow">
          <strong>Repaired.</strong> The agent wrote over newer edits, and Sidebench put them back.
        </p>
        {reversed ? (
          <span className="muted">Reversed</span>
        ) : (
          <button
            className="button"
            title="Make the file as the agent wrote it"
            disabled={reversing.isPending}
            onClick={() => reversing.mutate()}
          >
            Reverse
          </button>
        )}
      </header>
      <Failure error={reversing.error} />
      <DiffCard path={path} patch={patch} />
      <Clashes conflicts={conflicts} />
    </section>
  );
}
