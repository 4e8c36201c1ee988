// A native modal dialog, which traps the focus and hands it back on closing.
import { useLayoutEffect, useRef, type ComponentProps } from "react";

type Props = ComponentProps<"dialog"> & {
  onDismiss: () => void;
  /** Ignores a click outside, so that a stray click cannot discard a long form. */
  keepOnClickAway?: boolean;
};

export function Modal({ onDismiss, keepOnClickAway, ...props }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      onCancel={onDismiss}
      onClick={(event) => event.target === event.currentTarget && !keepOnClickAway && onDismiss()}
      {...props}
    />
  );
}
