// The button above the editor that adds the selected lines to a prompt.
import { MessageSquareQuote } from "lucide-react";
import { withShortcut } from "../../shared/lib/shortcuts";
import type { OpenFile } from "../../shared/open-files/open-file";
import { IconButton } from "../../shared/ui/IconButton";
import { pointBelow } from "../../shared/ui/Menus";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { QUOTE_TITLE, quoteSelection } from "./quote";

export function QuoteButton({ file }: { file: OpenFile }) {
  const workspace = useWorkspace();
  return (
    <IconButton
      icon={MessageSquareQuote}
      label={QUOTE_TITLE}
      title={withShortcut(QUOTE_TITLE, "quote")}
      aria-haspopup="menu"
      onClick={(event) => reportFailure(quoteSelection(workspace, file, pointBelow(event)))}
    />
  );
}
