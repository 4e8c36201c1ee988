// Lets the user choose an executor, and check what it lacks.
import type { ExecutorCheck } from "@sidebench/client";
import { count, explainProblem, sentence } from "@sidebench/client/display/words";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { WithCode } from "../../shared/ui/Text";
import type { ExecutorChoices } from "./use-executor";

interface Props {
  executors: ExecutorChoices;
  onChoose: (name: string) => void;
}

export function ExecutorChoice({ executors: { all, name, chosen, check }, onChoose }: Props) {
  if (!all) return null;
  return (
    <div className="executor">
      <div className="controls">
        <label>
          Run in
          <select value={name} onChange={({ target }) => onChoose(target.value)}>
            {all.map((executor) => (
              <option key={executor.name}>{executor.name}</option>
            ))}
            {!chosen && <option>{name}</option>}
          </select>
        </label>
        {chosen ? (
          <span className="muted grow">
            {sentence(chosen.description)}
            {chosen.isolated && " You apply its work later."}
          </span>
        ) : (
          <span className="error-text grow">The settings no longer have this executor.</span>
        )}
        <button
          type="button"
          className="button"
          title="Look for what is missing there"
          disabled={!chosen || check.isFetching}
          onClick={() => void check.refetch()}
        >
          {check.isFetching ? "Checking…" : "Check"}
        </button>
      </div>
      {!check.isFetching && <ErrorMessage error={check.error} />}
      {!check.isFetching && !check.error && check.data && <Findings check={check.data} />}
    </div>
  );
}

/** Says whether a run can start on the executor. */
function Readiness({ check: { problem, programs } }: { check: ExecutorCheck }) {
  if (problem) {
    return (
      <li className="error-text">
        <WithCode text={explainProblem(problem)} />
      </li>
    );
  }
  const agents = programs.filter(({ agent }) => agent !== null);
  const present = agents.filter(({ found }) => found).map(({ agent }) => agent);
  if (present.length === 0) {
    return <li className="warning-text">It answers, but has none of the agents.</li>;
  }
  return (
    <li>
      A run can start there. It has {present.length} of {count(agents.length, "agent")}:{" "}
      {present.join(", ")}.
    </li>
  );
}

function Findings({ check }: { check: ExecutorCheck }) {
  const { problem, programs, capabilities } = check;
  const missing = programs.filter(({ found, agent }) => !found && agent === null);
  return (
    <ul className="findings" role="status" aria-label="Check">
      <Readiness check={check} />
      {missing.map(({ program, needed_for, install }) => (
        <li key={program} className="warning-text">
          It lacks {program}, for {needed_for}. {install && <code>{install}</code>}
        </li>
      ))}
      {!problem && !capabilities.embedded_vscode && (
        <li className="muted">VS Code cannot be embedded there.</li>
      )}
    </ul>
  );
}
