// One recorded change: who made it, when, and its patch.
import type { Change } from "@sidebench/client";
import { PatchView } from "../diff/PatchView";
import { shortTime } from "../lib/words";
import { OpenFileButton } from "../tabs/OpenFileButton";
import { Banner } from "../ui/Banner";
import { PaneHeader } from "../ui/PaneHeader";
import { AuthorName } from "./AuthorName";
import { LineCounts } from "./LineCounts";

export function ChangePane({ change }: { change: Change }) {
  const { path, kind, from, author, at, patch, truncated } = change;
  const note = (
    <>
      <AuthorName author={author} /> {kind} this file{from && ` from ${from}`} · {shortTime(at)}
    </>
  );
  return (
    <>
      <PaneHeader path={path} note={note}>
        <LineCounts {...change} />
        {kind !== "deleted" && <OpenFileButton path={path} />}
      </PaneHeader>
      {truncated && <Banner tone="info">This change is too long to show in full.</Banner>}
      <PatchView
        key={change.id}
        path={path}
        patch={patch ?? ""}
        whenEmpty="This change has no lines to show."
      />
    </>
  );
}
