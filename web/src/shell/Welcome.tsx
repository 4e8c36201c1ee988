// Fills the editor's place while no tab is open.
import { shortcutLabel, type CommandId } from "../commands/shortcuts";
import icon from "../icon.svg";
import { baseName } from "../lib/paths";
import { useWorkspace } from "../workspace/context";

const FIRST_STEPS: [string, CommandId][] = [
  ["Open a file", "open"],
  ["Search in all files", "search"],
  ["Start an agent", "launch"],
  ["See who changed what", "timeline"],
  ["Review or undo a run", "review"],
  ["All commands", "commands"],
];

export function Welcome() {
  const { api } = useWorkspace();
  return (
    <div className="welcome">
      <img src={icon} alt="" width={40} height={40} />
      <h1>{baseName(api.root)}</h1>
      <dl>
        {FIRST_STEPS.map(([step, id]) => (
          <div key={id}>
            <dt>{step}</dt>
            <dd>
              <kbd>{shortcutLabel(id)}</kbd>
            </dd>
          </div>
        ))}
      </dl>
      <p>To protect your edits from an agent that you start in a terminal, connect it once:</p>
      <pre>sidebench connect claude</pre>
    </div>
  );
}
