// A native modal dialog, which traps the focus and hands it back on closing.
import { useLayoutEffect, useRef, type ComponentProps, type MouseEvent } from "react";

type Props = ComponentProps<"dialog"> & {
  onDismiss: () => void;
  /** Ignores a click outside, so that a stray click cannot discard a long form. */
  keepOnClickAway?: boolean;
};

export function Modal({ onDismiss, keepOnClickAway, ...props }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  // A drag between the inside and the outside, as when selecting text, also clicks the backdrop.
  const isClickAway = useRef(false);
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
      onMouseDownCapture={(event) => (isClickAway.current = isOnBackdrop(event))}
      onMouseUpCapture={(event) => (isClickAway.current &&= isOnBackdrop(event))}
      onClick={(event) =>
        isOnBackdrop(event) && isClickAway.current && !keepOnClickAway && onDismiss()
      }
      {...props}
    />
  );
}

function isOnBackdrop({ target, currentTarget }: MouseEvent): boolean {
  return target === currentTarget;
}
