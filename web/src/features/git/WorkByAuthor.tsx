// Who has how many uncommitted lines in which files, with a commit for each of them.
import type { AuthorsWork } from "@sidebench/client";
import { authorLabel } from "@sidebench/client/display/authors";
import { taskOfRun } from "@sidebench/client/display/runs";
import { count } from "@sidebench/client/display/words";
import { LineCounts } from "@sidebench/components";
import { useState } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { Pager, usePage } from "../../shared/ui/Pager";
import { PathLabel } from "../../shared/ui/Text";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation, useRun } from "../../shared/workspace/use-operation";
import { showCommitMine } from "./CommitMine";
import { showCommitRun } from "./CommitRun";

const FIRST_FILES = 5;
const FILES_AT_ONCE = 50;

export function WorkByAuthor() {
  const { data, error } = useOperation("editor::git::uncommitted", {});
  if (error) return <LoadFailure error={error} />;
  if (!data?.authors.length) return null;
  return (
    <section className="work-by-author" aria-label="Uncommitted work by author">
      <h3>By author</h3>
      {data.authors.map((work) => (
        <AuthorsFiles key={work.author.run_id ?? "person"} work={work} />
      ))}
    </section>
  );
}

function AuthorsFiles({ work: { author, files } }: { work: AuthorsWork }) {
  const { tabs } = useWorkspace();
  const run = useRun(author.run_id).data;
  const task = run && taskOfRun(run);
  const [isExpanded, setIsExpanded] = useState(false);
  const page = usePage(files, FILES_AT_ONCE);
  const shown = isExpanded ? page.shown : files.slice(0, FIRST_FILES);
  return (
    <div role="group" aria-label={authorLabel(author)}>
      <header>
        <span className="clip grow" title={task ?? undefined}>
          <AuthorName author={author} /> <span className="muted">{task}</span>
        </span>
        <button
          className="button"
          disabled={author.run_id !== null && !run}
          onClick={() => (run ? showCommitRun(run) : showCommitMine())}
        >
          Commit…
        </button>
      </header>
      {isExpanded && <Pager page={page} />}
      {shown.map(({ path, added, removed }) => (
        <button
          key={path}
          className="file"
          onClick={() => tabs.show({ kind: "diff", path, scope: "head" })}
        >
          <PathLabel path={path} />
          <LineCounts added={added} removed={removed} />
        </button>
      ))}
      {!isExpanded && files.length > FIRST_FILES && (
        <button className="file muted" onClick={() => setIsExpanded(true)}>
          {count(files.length - FIRST_FILES, "more file")}
        </button>
      )}
    </div>
  );
}
