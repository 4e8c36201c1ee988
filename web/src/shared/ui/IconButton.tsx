// A button that shows an icon and is named by its label.
import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

type Props = ComponentProps<"button"> & { icon: LucideIcon; label: string };

export function IconButton({ icon: Icon, label, children, ...button }: Props) {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...button}>
      <Icon size={16} strokeWidth={1.75} />
      {children}
    </button>
  );
}
