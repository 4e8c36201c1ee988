// The agents to choose from, and for each that cannot start, what to do about it.
import type { Agent } from "@sidebench/client";
import { isUsable } from "@sidebench/client/display/launch";
import { scrollIntoViewRef } from "../../shared/lib/scroll-into-view";

interface Props {
  agents: Agent[];
  chosen: Agent | undefined;
  onChoose: (name: string) => void;
}

export function AgentChoice({ agents, chosen, onChoose }: Props) {
  const sorted = agents.toSorted((a, b) => Number(isUsable(b)) - Number(isUsable(a)));
  return (
    <div className="agents" role="radiogroup" aria-label="Agent">
      {sorted.map((agent) => (
        <label
          key={agent.name}
          ref={agent === chosen ? scrollIntoViewRef : undefined}
          className={isUsable(agent) ? undefined : "muted"}
        >
          <input
            type="radio"
            name="agent"
            checked={agent === chosen}
            disabled={!isUsable(agent)}
            onChange={() => onChoose(agent.name)}
          />
          <span className="name clip">{agent.name}</span> <About agent={agent} />
        </label>
      ))}
    </div>
  );
}

function About({ agent }: { agent: Agent }) {
  const { description, source, installed, install, error } = agent;
  if (error !== null) return <span className="error-text">{error}</span>;
  if (!installed) {
    return install ? (
      <span>
        Not installed: <code>{install}</code>
      </span>
    ) : (
      <span>Its command was not found.</span>
    );
  }
  return (
    <span className="muted clip">
      {source === "workspace" && "From this workspace. "}
      {description}
    </span>
  );
}
