// A form that the page handles itself, and the row of buttons that ends a dialog.
import type { ComponentProps, ReactNode } from "react";

type FormProps = Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit: () => void };

export function Form({ onSubmit, ...props }: FormProps) {
  return (
    <form
      {...props}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    />
  );
}

/** Puts Cancel after the dialog's own buttons. */
export function DialogButtons({
  onCancel,
  cancel = "Cancel",
  children,
}: {
  onCancel: () => void;
  cancel?: string;
  children: ReactNode;
}) {
  return (
    <div className="buttons">
      {children}
      <button type="button" className="button" onClick={onCancel}>
        {cancel}
      </button>
    </div>
  );
}
