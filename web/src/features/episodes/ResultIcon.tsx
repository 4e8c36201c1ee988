// The icon for the result of a build or a test.
import { CircleCheck, CircleX } from "lucide-react";
import { resultLabel } from "./episodes";

export function ResultIcon({ kind, result }: { kind: string; result: string }) {
  const [Icon, tone] = result === "success" ? [CircleCheck, "passed"] : [CircleX, "error-text"];
  return (
    <span className={`result-icon ${tone}`} title={resultLabel({ kind, result })}>
      <Icon size={14} />
    </span>
  );
}
