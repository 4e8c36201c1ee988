// A native modal dialog, which traps the keyboard and hands it back on closing.
import { useLayoutEffect, useRef, type ComponentProps } from "react";

type Props = ComponentProps<"dialog"> & { onDismiss: () => void };

export function Modal({ onDismiss, ...props }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      onCancel={onDismiss}
      onClick={(event) => event.target === event.currentTarget && onDismiss()}
      {...props}
    />
  );
}
