// Searches the text of all files.
import { count, explain } from "@sidebench/client/display/words";
import { CaseSensitive, Regex } from "lucide-react";
import { useMemo, type KeyboardEvent } from "react";
import { useDebounced } from "../../shared/lib/hooks";
import { IconButton } from "../../shared/ui/IconButton";
import { RowList } from "../../shared/ui/RowList";
import { Highlighted, PathLabel } from "../../shared/ui/Text";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation } from "../../shared/workspace/use-operation";
import { excerptOf, globsOf, placeOf, rowsOf, type SearchRow } from "./hits";
import { Indexing } from "./Indexing";
import { useSearchQuery } from "./query";

const TYPING_MS = 150;

export function SearchPanel() {
  const { tabs } = useWorkspace();
  const { pattern, globs, matchCase, regex } = useDebounced(useSearchQuery(), TYPING_MS);
  const include = globsOf(globs);
  const { data, error, isPlaceholderData } = useOperation(
    "editor::search",
    {
      pattern,
      literal: !regex,
      ignore_case: !matchCase,
      include_glob: include.length > 0 ? include : undefined,
      positions: true,
    },
    { enabled: pattern !== "", keepPrevious: true },
  );
  const found = pattern !== "" && !error ? data : undefined;
  const rows = useMemo(() => rowsOf(found?.files ?? []), [found]);

  return (
    <>
      <header className="panel-header">
        <h2>Search</h2>
      </header>
      <div className="panel-form">
        <SearchFields />
        {error && (
          <pre className="error-text" role="alert">
            {explain(error)}
          </pre>
        )}
        <p className="muted" role="status" aria-label="Matches" aria-busy={isPlaceholderData}>
          {pattern === "" && "Searches saved files, except those that git ignores."}
          {found?.total === 0 && "No line matches."}
          {found &&
            found.total > 0 &&
            `${count(found.total, "line")} in ${count(found.files.length, "file")}`}
          {found?.truncated && ". There are more: narrow the search."}
        </p>
        <Indexing />
      </div>
      <RowList
        label="Results"
        rows={rows}
        keyOf={({ file, hit }) => `${hit?.line ?? 0}:${file.path}`}
        attributesOf={({ hit }) => ({ className: hit ? "hit" : "heading" })}
        render={renderRow}
        onChoose={({ file, hit = file.hits[0] }, { focus }) =>
          reportFailure(tabs.open(file.path, { place: hit && placeOf(hit), focus }))
        }
      />
    </>
  );
}

function toResults(event: KeyboardEvent<HTMLElement>): void {
  if (event.key !== "ArrowDown" && event.key !== "Enter") return;
  event.preventDefault();
  event.currentTarget.closest("aside")?.querySelector<HTMLElement>(".rows")?.focus();
}

function SearchFields() {
  const { pattern, globs, matchCase, regex } = useSearchQuery();
  const set = useSearchQuery.setState;
  return (
    <>
      <div className="field">
        <input
          aria-label="Search for"
          placeholder={regex ? "Regular expression" : "Text"}
          spellCheck={false}
          data-panel-focus
          value={pattern}
          onChange={(event) => set({ pattern: event.target.value })}
          onKeyDown={toResults}
        />
        <IconButton
          icon={CaseSensitive}
          label="Match case"
          aria-pressed={matchCase}
          onClick={() => set({ matchCase: !matchCase })}
        />
        <IconButton
          icon={Regex}
          label="Regular expression"
          aria-pressed={regex}
          onClick={() => set({ regex: !regex })}
        />
      </div>
      <input
        aria-label="Files to include"
        placeholder="Only in: *.rs, docs/**"
        spellCheck={false}
        value={globs}
        onChange={(event) => set({ globs: event.target.value })}
        onKeyDown={toResults}
      />
    </>
  );
}

function renderRow({ file, hit }: SearchRow) {
  if (!hit) {
    return (
      <>
        <PathLabel path={file.path} />
        <span className="muted">{file.hits.length}</span>
      </>
    );
  }
  const { text, offset, cut } = excerptOf(hit);
  return (
    <>
      <span className="line-number">{hit.line}</span>
      <span className="clip">
        {cut && "…"}
        <Highlighted text={text} offset={offset} spans={hit.positions ?? []} />
      </span>
    </>
  );
}
