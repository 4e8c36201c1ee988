// Fills the editor's place while no tab is open.
import { baseName } from "../shared/lib/paths";
import { shortcutLabel, type CommandId } from "../shared/lib/shortcuts";
import { useWorkspace } from "../shared/workspace/context";
import { runCommand } from "./commands";
import icon from "./icon.svg";

const FIRST_STEPS: [string, CommandId][] = [
  ["Open a file", "open"],
  ["Search in all files", "search"],
  ["Start an agent", "launch"],
  ["See who changed what", "timeline"],
  ["Review or undo a run", "review"],
  ["All commands", "commands"],
];

export function Welcome() {
  const workspace = useWorkspace();
  return (
    <div className="welcome">
      <img src={icon} alt="" width={40} height={40} />
      <h1>{baseName(workspace.api.root)}</h1>
      <div className="first-steps">
        {FIRST_STEPS.map(([step, id]) => (
          <button key={id} onClick={() => runCommand(workspace, id)}>
            {step} <kbd>{shortcutLabel(id)}</kbd>
          </button>
        ))}
      </div>
      <p>To protect your edits from an agent that you start in a terminal, connect it once:</p>
      <pre>sidebench connect claude</pre>
    </div>
  );
}
