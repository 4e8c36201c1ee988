// The icon for the outcome of a schedule's firing.
import type { Firing } from "@sidebench/client";
import { StatusIcon } from "@sidebench/components";
import { CircleAlert, Play, SkipForward } from "lucide-react";

export function FiringIcon({ firing: { outcome, run_status } }: { firing: Firing }) {
  if (outcome === "failed") return <CircleAlert size={14} className="error-text" />;
  if (outcome === "skipped") return <SkipForward size={14} className="muted" />;
  return run_status ? <StatusIcon status={run_status} /> : <Play size={14} className="muted" />;
}
