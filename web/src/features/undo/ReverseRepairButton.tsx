// The button that undoes a repair.
import type { MessageOf } from "@sidebench/client";
import { useMutation } from "@tanstack/react-query";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation } from "../../shared/workspace/use-operation";
import { performOrPreview } from "./actions";
import { reversalPlan } from "./plan";

export function ReverseRepairButton({ repair: { undo_id } }: { repair: MessageOf<"repair"> }) {
  const { api } = useWorkspace();
  // A dry run tells whether the repair is already reversed, which any client may have done.
  const report = useOperation("journal::undo", { undo_id, dry_run: true }).data;
  const reversing = useMutation({
    mutationFn: () => performOrPreview(api, reversalPlan("Repair", undo_id)),
  });
  if (report?.complete && !report.files.some(({ changed }) => changed)) {
    return <span className="muted">Reversed</span>;
  }
  return (
    <>
      <ErrorMessage error={reversing.error} />
      <button
        className="button"
        title="Make the file as the agent wrote it"
        disabled={reversing.isPending}
        onClick={() => reversing.mutate()}
      >
        Reverse
      </button>
    </>
  );
}
