// The icon for the status of a step, in an agent's plan or in a playbook.
import { Circle, CircleCheck, CircleDot, CircleX } from "lucide-react";

const STEPS = {
  pending: { Icon: Circle, label: "To do" },
  in_progress: { Icon: CircleDot, label: "In progress" },
  completed: { Icon: CircleCheck, label: "Done" },
  failed: { Icon: CircleX, label: "Failed" },
};

export function StepIcon({ status }: { status: keyof typeof STEPS }) {
  const { Icon, label } = STEPS[status];
  return <Icon size={14} role="img" aria-label={label} />;
}
