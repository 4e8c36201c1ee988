// The text that a new definition starts from. Each is valid as it stands.
import type { DefinitionId } from "./definitions";

export function starterOf({ kind, name }: DefinitionId): string {
  switch (kind) {
    case "agent":
      return `---
description: Reviews code, and changes nothing
extends: claude
# Or any program that speaks ACP, in place of extends:
# command: [my-agent, --acp]
permissions: ask
---
Point out bugs first, and style last.
`;
    case "skill":
      return `---
name: "${name}"
description: What this skill does, and when an agent should use it
---
The steps to follow.
`;
    case "playbook":
      return `description: Does a task, then tests it
args:
  task:
    type: string
    help: What to do
steps:
  - agent: claude
    prompt: "{task}"
  - run: [npm, test]
    on_failure:
      prompt: The tests fail. Fix the cause.
      retries: 2
`;
  }
}
