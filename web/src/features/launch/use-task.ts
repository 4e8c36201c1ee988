// Loads the available agents, playbooks and executors, and resolves a task against them.
import { launchablePlaybooks } from "@sidebench/client/display/definitions";
import { useOperation } from "../../shared/workspace/use-operation";
import { agentsOn } from "./executor-agents";
import { resolveTask, type Task } from "./task";
import { useExecutor } from "./use-executor";

export type Choices = ReturnType<typeof useChoices>;

export function useChoices(task: Task, { exact = false } = {}) {
  const agentList = useOperation("runs::agents", {});
  const definitions = useOperation("definitions::list", {});
  const executors = useExecutor(task.executor);
  const agents =
    agentList.data && agentsOn(agentList.data.agents, executors.chosen, executors.check.data);
  const playbooks = definitions.data && launchablePlaybooks(definitions.data.definitions);
  return {
    agents,
    playbooks,
    executors,
    error: task.kind === "agent" ? agentList.error : definitions.error,
    ...resolveTask(task, agents ?? [], playbooks ?? [], exact),
  };
}
