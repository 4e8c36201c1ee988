// The dialog that commits the person's own lines, with a tick for each file.
import { NOTHING_TO_COMMIT } from "@sidebench/client/display/commits";
import { count } from "@sidebench/client/display/words";
import { LineCounts } from "@sidebench/components";
import { showDialog } from "../../shared/ui/Dialogs";
import { PathLabel } from "../../shared/ui/Text";
import { useOperation } from "../../shared/workspace/use-operation";
import { CommitDialog } from "./CommitDialog";
import { Tick } from "./Tick";
import { useTicks } from "./use-ticks";

export function showCommitMine(): void {
  showDialog((close) => <CommitMine close={close} />);
}

function CommitMine({ close }: { close: () => void }) {
  const { data } = useOperation("editor::git::uncommitted", {});
  const ticks = useTicks();
  const files = data?.authors.find(({ author }) => author.run_id === null)?.files ?? [];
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
      <div className="ticked-files">
        {files.map(({ path, added, removed }) => (
          <label key={path}>
            <Tick label={path} keys={[path]} ticks={ticks} />
            <PathLabel path={path} />
            <LineCounts added={added} removed={removed} />
          </label>
        ))}
      </div>
    </CommitDialog>
  );
}
