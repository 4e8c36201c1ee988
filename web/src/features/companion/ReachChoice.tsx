// The choice of where to be recorded, which goes with switching on.
import type { CompanionPolicy } from "@sidebench/client";
import { Options } from "../../shared/ui/Options";
import { useWorkspace } from "../../shared/workspace/context";
import { reachOf, type Reach } from "./policy";

interface Props {
  policy: CompanionPolicy;
  value: Reach;
  onChange: (reach: Reach) => void;
}

export function ReachChoice({ policy, value, onChange }: Props) {
  const { root } = useWorkspace().api;
  const listed = { name: "The selected workspaces", about: policy.workspaces.roots.join(", ") };
  return (
    <Options
      label="Where to record"
      options={{
        this: { name: "Only this workspace", about: root },
        ...(reachOf(policy, root) === "listed" && { listed }),
        all: { name: "All workspaces", about: "Any folder that you open in an allowed editor" },
      }}
      value={value}
      onChange={onChange}
    />
  );
}
