// One file of a review: its blocks of hunks, each hunk with its own keep and undo.
import type { Author, DiffHunk, FileDiff } from "@sidebench/client";
import { authorsToName, isByRun } from "@sidebench/client/display/authors";
import { HUNK_ELSEWHERE, isPresent } from "@sidebench/client/display/hunks";
import { whyNoLines } from "@sidebench/client/display/omissions";
import { count, readable } from "@sidebench/client/display/words";
import { isWholePatch, landingNote, WHOLE_PATCH } from "@sidebench/client/display/worktrees";
import {
  LineCounts,
  LineTable,
  parsePatch,
  type Annotations,
  type PatchLine,
} from "@sidebench/components";
import { Fragment, useEffect, useMemo, useRef, type MouseEvent } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { OpenFileButton } from "../../shared/panes/OpenFileButton";
import { PathLabel } from "../../shared/ui/Text";
import type { Block } from "./blocks";
import type { Review } from "./use-review";

interface Props {
  file: FileDiff;
  review: Review;
  annotations?: Annotations;
}

export function ReviewedFile({ file, blocks, review, annotations }: Props & { blocks: Block[] }) {
  const { path, kind, hunks, inferred, truncated } = file;
  const inDiff = hunks.filter(({ state }) => state !== "undone");
  const whole = useMemo(() => (isWholePatch(file) ? parsePatch(file.patch) : null), [file]);
  const total = (side: "added" | "removed") =>
    whole?.filter(({ kind }) => kind === side).length ??
    inDiff.reduce((sum, hunk) => sum + hunk[side], 0);
  const authors = authorsToName(file, review.runId);
  const landing = landingNote(file);
  const absence = whyNoLines(file) ?? (truncated && "This diff is too long to show in full.");
  return (
    <section aria-label={path}>
      <header className="file-header">
        <PathLabel path={path} />
        <Authors authors={authors} />
        {landing && <span className="whereabouts">{landing}</span>}
        {inferred && (
          <span className="warning-text" title="Credited from timing, so it might be yours">
            inferred
          </span>
        )}
        {kind !== "modified" && <span className="muted">{kind}</span>}
        <LineCounts added={total("added")} removed={total("removed")} />
        <button
          className="button"
          disabled={
            !isByRun(file, review.runId) || (hunks.length > 0 && !hunks.some(review.isOpen))
          }
          onClick={() => review.undoRest(file)}
        >
          Undo the file…
        </button>
        {kind !== "deleted" && <OpenFileButton path={path} />}
      </header>
      {absence && <p className="empty">{absence}</p>}
      {hunks.length === 0 && file.from !== null && (
        <LineTable lines={[{ kind: "note", text: `moved from ${readable(file.from)}` }]} />
      )}
      {whole && (
        <>
          <p className="kept-note">{WHOLE_PATCH}</p>
          <LineTable lines={whole} />
        </>
      )}
      {blocks.map(({ hunks, pieces }) => (
        <div key={hunks[0]?.id} className="block">
          {hunks.filter(isPresent).length > 1 && (
            <div className="block-header">
              <span className="muted">{count(hunks.filter(isPresent).length, "hunk")}</span>
              <KeepUndoButtons file={file} hunks={hunks} review={review} />
            </div>
          )}
          {pieces.map(({ hunk, lines }, index) =>
            hunk ? (
              <Hunk
                key={`hunk-${hunk.id}`}
                file={file}
                hunk={hunk}
                lines={lines}
                review={review}
                annotations={annotations}
              />
            ) : (
              <LineTable key={index} lines={lines} annotations={annotations} />
            ),
          )}
        </div>
      ))}
    </section>
  );
}

function Authors({ authors }: { authors: Author[] }) {
  if (authors.length === 0) return null;
  return (
    <span className="authors muted">
      by{" "}
      {authors.map((author, index) => (
        <Fragment key={index}>
          {index > 0 && ", "}
          <AuthorName author={author} />
        </Fragment>
      ))}
    </span>
  );
}

function Hunk(props: Props & { hunk: DiffHunk; lines: PatchLine[] }) {
  const { file, hunk, lines, review, annotations } = props;
  const element = useRef<HTMLDivElement>(null);
  const current = review.current?.hunk.id === hunk.id;
  const inSight = current && review.moved;
  useEffect(() => {
    if (inSight) element.current?.scrollIntoView({ block: "nearest" });
  }, [inSight]);

  return (
    <div
      ref={element}
      className={`review-hunk ${hunk.state}`}
      role="group"
      aria-label={hunk.note ?? `Hunk at line ${hunk.line}`}
      aria-current={current}
      onClick={() => review.goTo(hunk)}
    >
      <LineTable lines={lines} annotations={annotations} />
      <div className="verdict">
        <Authors authors={authorsToName(hunk, review.runId)} />
        {hunk.state === "changed" && (
          <span className="warning-text" title="You or someone else changed this later">
            Changed since
          </span>
        )}
        {hunk.state === "elsewhere" && (
          <span className="warning-text" title={HUNK_ELSEWHERE}>
            Stashed or on another branch
          </span>
        )}
        {hunk.state === "undone" && <span className="muted">Undone</span>}
        <KeepUndoButtons file={file} hunks={[hunk]} review={review} one />
      </div>
    </div>
  );
}

/**
 * Keeps the focus on the review, because the pressed button may vanish and take the focus with it.
 */
function focusReview(event: MouseEvent<HTMLElement>) {
  event.preventDefault();
  event.currentTarget.closest<HTMLElement>(".review")?.focus({ preventScroll: true });
}

function KeepUndoButtons({
  file,
  hunks,
  review,
  one,
}: Props & { hunks: DiffHunk[]; one?: boolean }) {
  const present = hunks.filter(isPresent);
  if (present.length === 0) return null;
  const open = hunks.filter(review.isOpen);
  const kept = open.length === 0;
  const some = !kept && open.length < present.length;
  const keepLabel = one ? "Keep" : "Keep all";
  const undoManyLabel = some ? "Undo the others" : "Undo all";
  return (
    <>
      <button
        className="button"
        tabIndex={-1}
        aria-pressed={kept}
        onMouseDown={focusReview}
        onClick={() => review.toggleKept(present)}
      >
        {kept ? "Kept" : keepLabel}
      </button>
      <button
        className="button"
        tabIndex={-1}
        onMouseDown={focusReview}
        onClick={() => review.undoHunks(file, some ? open : present)}
      >
        {one ? "Undo" : undoManyLabel}
      </button>
    </>
  );
}
