// A text area that grows with its text, up to the height that its style allows.
import {
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  type ComponentProps,
} from "react";

export function TextBox({ ref, ...props }: ComponentProps<"textarea"> & { value: string }) {
  const area = useRef<HTMLTextAreaElement>(null);
  useImperativeHandle(ref, () => area.current as HTMLTextAreaElement);
  useLayoutEffect(() => fit(area.current), [props.value]);
  // The box is fitted again after mounting, because in a dialog it has no size until that opens.
  useEffect(() => fit(area.current), []);
  return <textarea className="text-box" rows={1} ref={area} {...props} />;
}

function fit(area: HTMLTextAreaElement | null): void {
  if (!area) return;
  area.style.height = "";
  const hidden = area.scrollHeight - area.clientHeight;
  if (hidden > 0 && area.value !== "") area.style.height = `${area.offsetHeight + hidden}px`;
}
