// The icon for a run's status.
import type { Run } from "@sidebench/client";
import {
  Check,
  CircleAlert,
  CircleSlash,
  Clock,
  Hand,
  LoaderCircle,
  TimerOff,
  Unplug,
  type LucideIcon,
} from "lucide-react";

const SIGNS: Record<Run["status"], [LucideIcon, className: string]> = {
  queued: [Clock, "muted"],
  running: [LoaderCircle, "spinning"],
  waiting: [Hand, "warning-text"],
  cancelling: [LoaderCircle, "spinning muted"],
  completed: [Check, "muted"],
  failed: [CircleAlert, "error-text"],
  cancelled: [CircleSlash, "muted"],
  timed_out: [TimerOff, "error-text"],
  interrupted: [Unplug, "error-text"],
};

export function StatusIcon({ status }: Pick<Run, "status">) {
  const [Icon, className] = SIGNS[status];
  return <Icon size={14} className={className} />;
}
