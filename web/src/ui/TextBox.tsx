// A text area that grows with its text, up to the height that its style allows.
import { useImperativeHandle, useLayoutEffect, useRef, type ComponentProps } from "react";

export function TextBox({ ref, ...props }: ComponentProps<"textarea"> & { value: string }) {
  const area = useRef<HTMLTextAreaElement>(null);
  useImperativeHandle(ref, () => area.current as HTMLTextAreaElement);
  useLayoutEffect(() => {
    const element = area.current;
    if (!element) return;
    element.style.height = "";
    const hidden = element.scrollHeight - element.clientHeight;
    if (hidden > 0 && props.value !== "")
      element.style.height = `${element.offsetHeight + hidden}px`;
  }, [props.value]);
  return <textarea className="text-box" rows={1} ref={area} {...props} />;
}
