// Lets the user choose which workspaces to record when switching recording on.
import type { CompanionPolicy } from "@sidebench/client";
import { RadioList } from "../../shared/ui/RadioList";
import { useWorkspace } from "../../shared/workspace/context";
import { suggestedScope, type RecordingScope } from "./policy";

interface Props {
  policy: CompanionPolicy;
  value: RecordingScope;
  onChange: (scope: RecordingScope) => void;
}

export function ScopeChoice({ policy, value, onChange }: Props) {
  const { root } = useWorkspace().api;
  const listed = { name: "The selected workspaces", about: policy.workspaces.roots.join(", ") };
  return (
    <RadioList
      label="Where to record"
      options={{
        this: { name: "Only this workspace", about: root },
        ...(suggestedScope(policy, root) === "listed" && { listed }),
        all: { name: "All workspaces", about: "Any folder that you open in an allowed editor" },
      }}
      value={value}
      onChange={onChange}
    />
  );
}
