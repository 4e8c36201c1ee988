// A tab that reads as a page. It takes the keyboard when the person asks for it.
import { useRef, type ComponentProps } from "react";
import { useTabFocus } from "../workspace/tab-hooks";

export function Sheet(props: ComponentProps<"div">) {
  const sheet = useRef<HTMLDivElement>(null);
  useTabFocus(() => sheet.current?.focus());
  return <div className="sheet" tabIndex={-1} ref={sheet} {...props} />;
}
