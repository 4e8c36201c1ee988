// Joins a task to the agents and playbooks that there are.
import { launchablePlaybooks } from "@sidebench/client/display/definitions";
import { useOperation } from "../daemon/use-operation";
import { resolveTask, type Task } from "./task";

export type Choices = ReturnType<typeof useChoices>;

export function useChoices(task: Task, { exact = false } = {}) {
  const agentList = useOperation("runs::agents", {});
  const definitions = useOperation("definitions::list", {});
  const agents = agentList.data?.agents;
  const playbooks = definitions.data && launchablePlaybooks(definitions.data.definitions);
  return {
    agents,
    playbooks,
    error: task.kind === "agent" ? agentList.error : definitions.error,
    ...resolveTask(task, agents ?? [], playbooks ?? [], exact),
  };
}
