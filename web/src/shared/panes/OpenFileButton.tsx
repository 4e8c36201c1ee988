// The button that opens the file that a diff is about.
import { useHost } from "@sidebench/components";
import { FilePen } from "lucide-react";
import { IconButton } from "../ui/IconButton";

export function OpenFileButton({ path }: { path: string }) {
  const { openFile } = useHost();
  return <IconButton icon={FilePen} label="Open the file" onClick={() => openFile(path)} />;
}
