// Shows what an attention item is about, with the buttons that fix it.
import type { AttentionItem, Run } from "@sidebench/client";
import {
  ABOUT_LEFT_WORKTREE,
  ABOUT_NOTIFY_FAILED,
  ABOUT_SKIPPED,
  ABOUT_STASH_TAKEN,
  ABOUT_TRIMMED,
  filesHeading,
  stashSummary,
  TAKE_BACK_TITLE,
} from "@sidebench/client/display/attention";
import { canResume, isLive, whyNoPrompt } from "@sidebench/client/display/runs";
import { Clashes, RunEnding } from "@sidebench/components";
import { lineOf } from "../../shared/lib/clashes";
import { reportFailure, toast } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { PromptForm } from "../canvases/PromptForm";
import { useCanvasList } from "../canvases/use-canvases";
import { cancelRun } from "../runs/actions";
import { FollowUp } from "../runs/FollowUp";
import { PermissionPrompt } from "../runs/PermissionPrompt";
import { QuestionPrompt } from "../runs/QuestionPrompt";
import { FailingSchedule } from "../schedules/FailingSchedule";
import { restoreFilesPlan, restoreLines, showUndoPreview } from "../undo/actions";
import { DestroyedFiles } from "./DestroyedFiles";
import { DroppedLines } from "./DroppedLines";
import { JoinedLines } from "./JoinedLines";
import { NotedFiles } from "./NotedFiles";

interface Props {
  item: AttentionItem;
  run: Run | undefined;
}

export function Remedy({ item, run }: Props) {
  return (
    <>
      <ItemDetails item={item} run={run} />
      <RemedyButtons item={item} run={run} />
    </>
  );
}

function ItemDetails({ item, run }: Props) {
  const { tabs } = useWorkspace();
  const { paths } = item;
  const files = filesHeading(item);
  switch (item.kind) {
    case "permission": {
      const request = run?.pending_permission;
      return request && <PermissionPrompt key={request.request_id} run={run} request={request} />;
    }
    case "question": {
      const question = run?.pending_question;
      return question && <QuestionPrompt key={question.request_id} run={run} question={question} />;
    }
    case "notify_failed":
      return <p className="muted">{ABOUT_NOTIFY_FAILED}</p>;
    case "conflict":
      return (
        <>
          <p className="muted">
            The file was written from an older copy. Everything is merged except these lines, where
            only one version could stay. Open the file to take anything from the other, then resolve
            this.
          </p>
          <Clashes conflicts={item.conflicts} />
        </>
      );
    case "dropped_lines":
      return <DroppedLines item={item} />;
    case "destroyed":
      return item.change_id !== null && <DestroyedFiles item={item} changeId={item.change_id} />;
    case "history_trimmed":
      return <NotedFiles about={ABOUT_TRIMMED} heading={`${files} lost history`} paths={paths} />;
    case "files_skipped":
      return <NotedFiles about={ABOUT_SKIPPED} heading={`${files} skipped`} paths={paths} />;
    case "joined":
      return <JoinedLines item={item} />;
    case "left_worktree":
      return <NotedFiles about={ABOUT_LEFT_WORKTREE} heading={files} paths={paths} />;
    case "stash_taken":
      return (
        <NotedFiles about={ABOUT_STASH_TAKEN} heading={`${files} in the entry`} paths={paths} />
      );
    case "failed":
      return (
        run && (
          <>
            <RunEnding run={run} />
            {canResume(run) ? (
              <FollowUp run={run} onSent={() => tabs.show({ kind: "run", runId: run.id })} />
            ) : (
              <p className="muted">{whyNoPrompt(run)}</p>
            )}
          </>
        )
      );
    case "stuck":
      return (
        <p className="muted">
          Open the run to see its last step.{" "}
          {run && !canResume(run)
            ? whyNoPrompt(run)
            : "If you cancel it, its changes stay and you can resume it."}
        </p>
      );
    case "schedule_failing":
      return item.schedule_id && <FailingSchedule scheduleId={item.schedule_id} />;
    case "canvas_prompt":
      return item.canvas && <PromptForm item={item} asked={item.canvas} />;
    default:
      return null;
  }
}

function RemedyButtons({ item, run }: Props) {
  const workspace = useWorkspace();
  const { api, tabs } = workspace;
  const { kind, path, change_id: id, schedule_id: scheduleId, conflicts } = item;
  const inWorktree = item.root !== api.root;
  const instance = useCanvasList().data?.instances.find(
    ({ instance_id }) => instance_id === item.canvas?.instance_id,
  );

  async function openFile(path: string) {
    const kept = conflicts[0]?.kept;
    let line = item.line ?? undefined;
    if (kept) {
      const { content } = await api.client.call("editor::read", { root: item.root, path });
      line = lineOf(kept, content);
    }
    if (inWorktree && run) tabs.show({ kind: "worktree-file", runId: run.id, path, line });
    else await tabs.open(path, { place: line ? { line } : undefined });
  }

  async function restoreStash() {
    toast(stashSummary(await api.client.call("runs::restore_stash", { item_id: item.id })));
  }

  const isMany = item.paths.length > 1;
  const isDestroyed = kind === "destroyed";
  const change = path !== null && id !== null ? { path, id } : null;
  return (
    <div className="buttons">
      {kind === "dropped_lines" && change && (
        <Action
          label={isMany ? "Restore all…" : "Restore…"}
          run={() => restoreLines(change.id, isMany ? item.paths : [change.path])}
          primary
        />
      )}
      {isDestroyed && id !== null && (
        <Action
          label={isMany ? "Restore the files…" : "Restore the file…"}
          run={() => showUndoPreview(restoreFilesPlan(id))}
          primary
        />
      )}
      {kind === "left_worktree" && id !== null && (
        <Action
          label="Take it back…"
          run={() => showUndoPreview({ verb: "Restore", title: TAKE_BACK_TITLE, changeId: id })}
          primary
        />
      )}
      {kind === "stash_taken" && <Action label="Put it back" run={restoreStash} primary />}
      {path !== null && !isMany && !isDestroyed && (
        <Action
          label="Open the file"
          run={() => openFile(path)}
          primary={kind === "conflict" || kind === "joined"}
        />
      )}
      {change && (inWorktree || isDestroyed) && run && (
        <Action label="Review the run" run={() => tabs.show({ kind: "review", runId: run.id })} />
      )}
      {change && !inWorktree && !isMany && (
        <Action
          label="See the change"
          run={() => tabs.show({ kind: "history", path: change.path, changeId: change.id })}
        />
      )}
      {scheduleId !== null && (
        <Action
          label="Open the schedule"
          run={() => tabs.show({ kind: "schedule", scheduleId })}
          primary={kind === "schedule_failing"}
        />
      )}
      {instance && <Action label="Show the canvas" run={() => workspace.canvases.show(instance)} />}
      {run && <Action label="Open the run" run={() => tabs.show({ kind: "run", runId: run.id })} />}
      {kind === "stuck" && run && isLive(run) && (
        <Action label="Cancel the run" run={() => cancelRun(workspace, run)} />
      )}
    </div>
  );
}

function Action({ label, run, primary }: { label: string; run: () => unknown; primary?: boolean }) {
  return (
    <button className={primary ? "button primary" : "button"} onClick={() => reportFailure(run())}>
      {label}
    </button>
  );
}
