// A tab laid out as a page of text. It takes the focus when the user asks for the tab.
import { useRef, type ComponentProps } from "react";
import { useTabFocus } from "../workspace/tab-hooks";

export function Sheet(props: ComponentProps<"div">) {
  const sheet = useRef<HTMLDivElement>(null);
  useTabFocus(() => sheet.current?.focus());
  return <div className="sheet" tabIndex={-1} ref={sheet} {...props} />;
}
