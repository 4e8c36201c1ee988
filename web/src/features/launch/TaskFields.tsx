// The fields that say what to launch: an agent and a prompt, or a playbook and its arguments.
import {
  isUsable,
  LAUNCH_PLACEHOLDER,
  MAX_AMOUNT,
  PERMISSION_NOTES,
  PERMISSIONS,
} from "@sidebench/client/display/launch";
import { TextBox } from "@sidebench/components";
import type { ReactNode } from "react";
import { SegmentedControl } from "../../shared/ui/SegmentedControl";
import { AgentChoice } from "./AgentChoice";
import { ExecutorChoice } from "./ExecutorChoice";
import { ArgumentFields, PlaybookChoice } from "./PlaybookFields";
import type { Task } from "./task";
import { UnsavedNote } from "./UnsavedNote";
import type { Choices } from "./use-task";

interface Props {
  task: Task;
  onChange: (change: Partial<Task>) => void;
}

const KINDS = { agent: "Agent", playbook: "Playbook" };
const WITH_DEFAULT = { default: "Default", ...PERMISSIONS };

export function TaskKind({ task, onChange }: Props) {
  return (
    <SegmentedControl
      label="What to run"
      options={KINDS}
      value={task.kind}
      onChange={(kind) => onChange({ kind })}
    />
  );
}

interface FieldsProps extends Props {
  choices: Choices;
  /** Takes the place of the plain box for an agent's prompt. */
  agentPrompt?: ReactNode;
  /** What follows the list of agents. */
  agentOptions?: ReactNode;
}

export function TaskFields({ task, choices, onChange, agentPrompt, agentOptions }: FieldsProps) {
  const { agents, agent, playbooks, playbook, permissions, executors } = choices;
  const inForce = permissions ?? playbook?.permissions;
  const chosen = task.kind === "agent" ? agent : playbook;
  const definition = chosen && { kind: task.kind, name: chosen.name, source: chosen.source };
  const prompt = (placeholder: string, rows: number) => (
    <TextBox
      aria-label="Prompt"
      placeholder={placeholder}
      rows={rows}
      data-autofocus
      value={task.prompt}
      onChange={({ target }) => onChange({ prompt: target.value })}
    />
  );
  return (
    <>
      {task.kind === "agent" ? (
        <>
          {agentPrompt ?? prompt(LAUNCH_PLACEHOLDER, 4)}
          {agents && (
            <AgentChoice agents={agents} chosen={agent} onChoose={(agent) => onChange({ agent })} />
          )}
          {agentOptions}
          {agents && !agents.some(isUsable) && (
            <p className="warning-text">
              {executors.chosen?.remote
                ? "No agent is installed there. Run one of these commands on it, then check again."
                : "No agent is installed. Run one of these commands, then come back to this window."}
            </p>
          )}
        </>
      ) : (
        <>
          <PlaybookChoice
            playbooks={playbooks ?? []}
            chosen={playbook}
            onChoose={(playbook) => onChange({ playbook, args: {} })}
          />
          <ArgumentFields
            declared={playbook?.args ?? []}
            typed={task.args}
            agents={agents?.filter(isUsable) ?? []}
            onChange={(args) => onChange({ args })}
          />
          {prompt("Anything to add to the first prompt? (optional)", 2)}
        </>
      )}
      {definition && <UnsavedNote id={definition} />}
      <ExecutorChoice executors={executors} onChoose={(executor) => onChange({ executor })} />
      <div className="settings">
        <SegmentedControl<keyof typeof WITH_DEFAULT>
          label="Permissions"
          options={task.kind === "agent" ? PERMISSIONS : WITH_DEFAULT}
          value={permissions ?? "default"}
          onChange={(permissions) => onChange({ permissions })}
        />
        <label className="muted">
          Time limit
          <input
            type="number"
            min={0}
            max={Math.floor(MAX_AMOUNT / 60)}
            step="any"
            placeholder="none"
            value={task.minutes}
            onChange={({ target }) => onChange({ minutes: target.value })}
          />
          min
        </label>
      </div>
      <p className={inForce === "all" ? "warning-text" : "muted"}>
        {inForce
          ? PERMISSION_NOTES[inForce]
          : "As its agent's definition says, which by default asks first."}
        {task.kind === "playbook" && " Its own commands run without asking."}
      </p>
    </>
  );
}
