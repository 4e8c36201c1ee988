// Shows how a file with unsaved text has changed on disk.
import { useStore } from "zustand";
import { useText } from "../../shared/editor/use-text";
import type { OpenFile } from "../../shared/open-files/open-file";
import { OpenFileButton } from "../../shared/panes/OpenFileButton";
import { TextDiff } from "../../shared/panes/TextDiff";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { PaneHeader } from "../../shared/ui/PaneHeader";
import { useOperation } from "../../shared/workspace/use-operation";

export function IncomingPane({ file }: { file: OpenFile }) {
  const { path, base } = useStore(file.store);
  const { data, error } = useOperation("editor::read", { path });
  const disk = useText(data?.content);
  return (
    <>
      <PaneHeader path={path} note="changes on disk since you began to edit">
        <OpenFileButton path={path} />
      </PaneHeader>
      {error && <LoadFailure error={error} />}
      {disk?.eq(base.text) && <p className="empty">Your tab has every change that is on disk.</p>}
      {disk && !disk.eq(base.text) && <TextDiff path={path} before={base.text} after={disk} />}
    </>
  );
}
