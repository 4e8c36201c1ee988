// The Reload and Logs buttons of a canvas extension.
import { RotateCw, ScrollText } from "lucide-react";
import type { ExtensionRef } from "../../shared/daemon/canvas-list";
import { IconButton } from "../../shared/ui/IconButton";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { reloadExtension, showLogs, useIsStarting } from "./actions";

export function ReloadButton({ extension }: { extension: ExtensionRef }) {
  const workspace = useWorkspace();
  return (
    <IconButton
      icon={RotateCw}
      label="Reload"
      title={`Reload ${extension.extension_id}, with its code as it is now`}
      disabled={useIsStarting(extension.extension_id)}
      onClick={() => reportFailure(reloadExtension(workspace, extension))}
    />
  );
}

export function LogsButton({ extension }: { extension: ExtensionRef }) {
  const workspace = useWorkspace();
  return (
    <IconButton icon={ScrollText} label="Logs" onClick={() => showLogs(workspace, extension)} />
  );
}
