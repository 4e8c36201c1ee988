// One run's net change, to keep or undo hunk by hunk.
import type { FileDiff, Run } from "@sidebench/client";
import { APPLY_FIRST } from "@sidebench/client/display/commits";
import { isPresent } from "@sidebench/client/display/hunks";
import {
  authorOfRun,
  canCommit,
  canResume,
  isLive,
  RUN_STATES,
} from "@sidebench/client/display/runs";
import { count, shortTime } from "@sidebench/client/display/words";
import { awaitsApply, isDiscarded } from "@sidebench/client/display/worktrees";
import { isModKey, useHost, WorkTag, type PatchLine } from "@sidebench/components";
import { useRef, type KeyboardEvent } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { isUnmodifiedKey } from "../../shared/lib/keys";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { Pager } from "../../shared/ui/Pager";
import { useWorkspace } from "../../shared/workspace/context";
import { useTabFocus } from "../../shared/workspace/tab-hooks";
import { useOperation, useRun } from "../../shared/workspace/use-operation";
import { useWorkState } from "../../shared/workspace/use-work";
import { showCommitRun } from "../git/CommitRun";
import { useGitStatus } from "../git/status";
import { OpenIn } from "../ide/OpenIn";
import { FollowUp } from "../runs/FollowUp";
import { RunHost } from "../worktrees/RunHost";
import { WorktreeBar } from "../worktrees/WorktreeBar";
import { blocksOfFile, linesOfHunk } from "./blocks";
import { CommentBox } from "./CommentBox";
import { ReviewedFile } from "./ReviewedFile";
import { useComments } from "./use-comments";
import { useReview } from "./use-review";

export function ReviewPane({ runId }: { runId: string }) {
  const run = useRun(runId);
  const diff = useOperation("journal::diff", { run_id: runId });
  const error = run.error ?? diff.error;
  if (run.data && diff.data) {
    return (
      <RunHost key={runId} run={run.data}>
        <Review run={run.data} diffs={diff.data.files} />
      </RunHost>
    );
  }
  return error && <LoadFailure error={error} />;
}

function whyEmpty(run: Run): string {
  if (isLive(run)) {
    return "This run has changed nothing yet. Its changes appear here as it makes them.";
  }
  if (isDiscarded(run)) {
    return "This run's worktree was discarded, and none of it is in the workspace.";
  }
  if (run.worktree) return "This run left no change in its worktree.";
  return "This run left no change. If one of its changes is credited to someone else, find it in the timeline and correct that.";
}

function Review({ run, diffs }: { run: Run; diffs: FileDiff[] }) {
  const { tabs } = useWorkspace();
  const { openFile } = useHost();
  const review = useReview(run, diffs);
  const { hunks, current, page } = review;
  const work = useWorkState(run.id);
  const inRepository = useGitStatus().status !== undefined;
  const comments = useComments(run.id, diffs, page.shown);
  const scroller = useRef<HTMLDivElement>(null);
  useTabFocus(() => scroller.current?.focus());

  const showRun = () => tabs.show({ kind: "run", runId: run.id });
  const kept = hunks.filter(review.isKept).length;
  const open = hunks.filter(review.isOpen).length;
  const elsewhere = hunks.filter(({ state }) => state === "elsewhere").length;
  const undone = hunks.length - kept - open - elsewhere;
  const progress = [
    open > 0 && `${count(open, "hunk")} to review`,
    kept > 0 && `${kept} kept`,
    undone > 0 && `${undone} undone`,
    elsewhere > 0 && `${elsewhere} elsewhere`,
  ];

  function commentsUnder(line: PatchLine | undefined) {
    const boxes = comments.all
      .filter(({ under }) => under === line)
      .map((placed) => <CommentBox key={placed.draft.id} placed={placed} comments={comments} />);
    return boxes.length > 0 ? boxes : null;
  }
  const annotations = canResume(run) ? { add: comments.add, under: commentsUnder } : undefined;

  function turnTo(index: number) {
    page.turnTo(index);
    scroller.current?.scrollTo(0, 0);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isModKey(event, "Enter")) {
      scroller.current?.parentElement?.querySelector<HTMLElement>(".follow-up textarea")?.focus();
    }
    if (!current || !isUnmodifiedKey(event)) return;
    const { file, hunk } = current;
    const lines = linesOfHunk(file, hunk);
    const first = lines.find(({ kind }) => kind === "added") ?? lines[0];
    const { key } = event;
    if (key === "ArrowDown") {
      review.step(1);
    } else if (key === "ArrowUp") {
      review.step(-1);
    } else if (key === "U") {
      review.undoRest();
    } else if (key === "c" && first) {
      annotations?.add(first);
    } else if (key === "f") {
      review.undoRest(file);
    } else if (key === "k" || key === "u") {
      if (key === "k") review.toggleKept([hunk]);
      else if (isPresent(hunk)) review.undoHunks(file, [hunk]);
      review.step(1);
    } else if (key === "Enter" && event.target === event.currentTarget) {
      openFile(file.path, hunk.line);
    } else {
      return;
    }
    event.preventDefault();
  }

  return (
    <>
      <header className="pane-header">
        <span className="clip">
          <AuthorName author={authorOfRun(run)} />{" "}
          <span className="muted">
            {RUN_STATES[run.status]} · {shortTime(run.ended_at ?? run.created_at)} ·{" "}
            {count(diffs.length, "file")}
          </span>
        </span>
        <WorkTag work={work} />
        <span className="spacer" />
        {!isDiscarded(run) && <OpenIn target={{ runId: run.id }} />}
        <button className="button" onClick={showRun}>
          Transcript
        </button>
        <button
          className="button"
          disabled={!hunks.some(review.isInRest)}
          onClick={() => review.undoRest()}
        >
          {kept > 0 ? "Undo the rest…" : "Undo the run…"}
        </button>
        {inRepository && (
          <button
            className="button"
            title={awaitsApply(run) ? APPLY_FIRST : undefined}
            disabled={!canCommit({ ...run, work })}
            onClick={() => showCommitRun(run)}
          >
            Commit this run…
          </button>
        )}
      </header>
      <WorktreeBar run={run} />
      <div
        className="patch review"
        role="group"
        aria-label="Review"
        tabIndex={0}
        ref={scroller}
        onKeyDown={onKeyDown}
      >
        {commentsUnder(undefined)}
        {diffs.length === 0 && <p className="empty">{whyEmpty(run)}</p>}
        {page.shown.map((file) => (
          <ReviewedFile
            key={file.path}
            file={file}
            blocks={blocksOfFile(file)}
            review={review}
            annotations={annotations}
          />
        ))}
      </div>
      <Pager page={{ ...page, turnTo }} leavesFocus />
      {comments.all.length > 0 && canResume(run) && (
        <FollowUp
          run={run}
          comments={{ count: comments.all.length, read: comments.read }}
          onSent={() => {
            comments.dropSent();
            showRun();
          }}
        />
      )}
      {hunks.length > 0 && (
        <footer className="key-hints">
          <span className="progress" role="status" aria-label="Progress">
            {progress.filter(Boolean).join(", ")}
          </span>
          <kbd>↑</kbd> <kbd>↓</kbd> move <kbd>K</kbd> keep <kbd>U</kbd> undo <kbd>F</kbd> undo the
          file <kbd>Shift+U</kbd> undo the rest <kbd>Enter</kbd> open
          {annotations && (
            <>
              {" "}
              <kbd>C</kbd> comment
            </>
          )}
        </footer>
      )}
    </>
  );
}
