// A summary line that expands to show its children. They are rendered only while it is open.
import { ChevronRight } from "lucide-react";
import { useState, type ReactNode } from "react";

interface Props {
  summary: ReactNode;
  /** Decides the state until the user opens or closes it. */
  openByDefault?: boolean;
  children: ReactNode;
}

export function Collapsible({ summary, openByDefault = false, children }: Props) {
  const [chosen, setChosen] = useState<boolean>();
  const open = chosen ?? openByDefault;
  return (
    <>
      <button className="fold" aria-expanded={open} onClick={() => setChosen(!open)}>
        {summary}
        <ChevronRight size={13} className="chevron" />
      </button>
      {open && <div className="fold-body">{children}</div>}
    </>
  );
}
