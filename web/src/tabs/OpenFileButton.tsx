// Leads from a diff to the file itself.
import { FilePen } from "lucide-react";
import { IconButton } from "../ui/IconButton";
import { reporting } from "../ui/Toasts";
import { useWorkspace } from "../workspace/context";

export function OpenFileButton({ path }: { path: string }) {
  const { tabs } = useWorkspace();
  return (
    <IconButton icon={FilePen} label="Open the file" onClick={() => reporting(tabs.open(path))} />
  );
}
