// The dry runs behind the preview of an undo, and the user's answers to what they ask.
import { undoChoices, type UndoChoice } from "@sidebench/client/display/undo";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useWorkspace } from "../../shared/workspace/context";
import { sendPlan, type Plan, type UndoFlags } from "./plan";

export function useDryRun(plan: Plan, flags: UndoFlags = {}) {
  const { api } = useWorkspace();
  return useQuery({
    queryKey: [plan.verb === "Rewind" ? "journal::rewind" : "journal::undo", plan, flags],
    queryFn: () => sendPlan(api, plan, { ...flags, dry_run: true }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

export function usePreview(plan: Plan) {
  const [includeInferred, setIncludeInferred] = useState(false);
  const [picked, setPicked] = useState<UndoChoice["flag"] | null>(null);
  // The choices come from a dry run without `partial` or `force`, because a forced one gives no
  // reasons.
  const unchosen = useDryRun(plan, { include_inferred: includeInferred });
  const choices = unchosen.data ? undoChoices(plan.verb, unchosen.data) : [];
  const chosen = choices.some(({ flag }) => flag === picked) ? picked : null;
  const flags: UndoFlags = { include_inferred: includeInferred };
  if (chosen) flags[chosen] = true;
  const dryRun = useDryRun(plan, flags);

  return {
    report: dryRun.data,
    error: dryRun.error ?? unchosen.error,
    /** Whether `report` answers the current `flags`, and not earlier ones. */
    isCurrent: !dryRun.isPlaceholderData && !unchosen.isPlaceholderData,
    flags,
    choices,
    chosen,
    choose: setPicked,
    refresh: unchosen.refetch,

    /** More changes can raise more questions, so the choice is made again. */
    includeInferred: (include: boolean) => {
      setIncludeInferred(include);
      setPicked(null);
    },
  };
}
