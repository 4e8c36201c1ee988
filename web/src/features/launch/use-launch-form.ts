// What the launch form holds. The last agent, playbook and executor stay chosen after a launch.
import { launchablePlaybooks } from "@sidebench/client/display/definitions";
import { useState } from "react";
import { useStoredText } from "../../shared/lib/stored";
import { useStoredForm } from "../../shared/lib/stored-form";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation } from "../../shared/workspace/use-operation";
import { choosePlaybook, NO_TASK, type Task } from "./task";

type Entered = Pick<Task, "prompt" | "args" | "permissions" | "minutes">;

const { prompt, args, permissions, minutes } = NO_TASK;
const BLANK: Entered = { prompt, args, permissions, minutes };

export function useLaunchForm(initial: Task["kind"], unsavedPrompt: string | undefined) {
  const { root } = useWorkspace().api;
  const [kind, setKind] = useState(initial);
  const [unsaved, setUnsaved] = useState(unsavedPrompt);
  const [agent, setAgent] = useStoredText("agent");
  const [lastPlaybook, setPlaybook] = useStoredText("playbook");
  const [executor, setExecutor] = useStoredText(`executor:${root}`);
  const definitions = useOperation("definitions::list", {}).data?.definitions ?? [];
  const playbook =
    choosePlaybook(launchablePlaybooks(definitions), lastPlaybook)?.name ?? lastPlaybook;

  // Each playbook has a form of its own, so that what was entered for one task never goes to another.
  const subject = kind === "agent" ? kind : `playbook:${playbook}`;
  const purpose = unsaved === undefined ? "launch" : "hand-over";
  const form = useStoredForm(`${purpose}:${subject}:${root}`, BLANK);
  const task: Task = { ...form.values, kind, agent, playbook, executor };
  if (unsaved !== undefined) task.prompt = unsaved;

  function change({ kind, agent, playbook, executor, ...entered }: Partial<Task>) {
    if (kind !== undefined) setKind(kind);
    else if (agent !== undefined) setAgent(agent);
    else if (playbook !== undefined) setPlaybook(playbook);
    else if (executor !== undefined) setExecutor(executor);
    else if (entered.prompt !== undefined && unsaved !== undefined) setUnsaved(entered.prompt);
    else form.set(entered);
  }

  return { task, change, form };
}
