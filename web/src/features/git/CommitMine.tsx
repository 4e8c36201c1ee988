// The dialog that commits the person's own lines, with a tick for each file.
import { NOTHING_TO_COMMIT } from "@sidebench/client/display/commits";
import { count } from "@sidebench/client/display/words";
import { LineCounts } from "@sidebench/components";
import { showDialog } from "../../shared/ui/Dialogs";
import { Pager, usePage } from "../../shared/ui/Pager";
import { PathLabel } from "../../shared/ui/Text";
import { useOperation } from "../../shared/workspace/use-operation";
import { CommitDialog } from "./CommitDialog";
import { Tick } from "./Tick";
import { useTicks } from "./use-ticks";

const FILES_AT_ONCE = 100;

export function showCommitMine(): void {
  showDialog((close) => <CommitMine close={close} />);
}

function CommitMine({ close }: { close: () => void }) {
  const { data } = useOperation("editor::git::uncommitted", {});
  const ticks = useTicks();
  const files = data?.authors.find(({ author }) => author.run_id === null)?.files ?? [];
  const page = usePage(files, FILES_AT_ONCE);
  const paths = files.map(({ path }) => path).filter(ticks.has);

  return (
    <CommitDialog
      title="Commit your work"
      initialMessage=""
      selection={{ mine: true, paths }}
      amount={paths.length > 0 ? count(paths.length, "file") : null}
      showsPatch
      close={close}
    >
      {data && files.length === 0 && <p role="status">{NOTHING_TO_COMMIT}</p>}
      <div key={page.index} className="ticked-files">
        {page.shown.map(({ path, added, removed }) => (
          <label key={path}>
            <Tick label={path} keys={[path]} ticks={ticks} />
            <PathLabel path={path} />
            <LineCounts added={added} removed={removed} />
          </label>
        ))}
      </div>
      <Pager page={page} />
    </CommitDialog>
  );
}
