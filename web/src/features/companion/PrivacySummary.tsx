// Lists what the companion records, what it never records, and how long records are kept.
import { Check, X } from "lucide-react";

const RECORDED = [
  "Which app you are in",
  "The folder, the file’s path and its language",
  "When you opened or saved it",
  "Whether a build or test task passed",
  "From a paired browser, the site and the path",
];

const NEVER = [
  "File text, selections or diagnostics",
  "Window titles, the screen or keystrokes",
  "A task’s name, command or output",
  "Anything from a password manager",
  "Secret files, such as .env and private keys",
];

const COLUMNS = [
  { title: "Recorded", Icon: Check, facts: RECORDED },
  { title: "Never recorded", Icon: X, facts: NEVER },
];

export function PrivacySummary() {
  return (
    <div className="consent-facts">
      {COLUMNS.map(({ title, Icon, facts }) => (
        <section key={title} aria-label={title}>
          <h3>{title}</h3>
          {facts.map((fact) => (
            <p key={fact}>
              <Icon size={14} className="muted" /> {fact}
            </p>
          ))}
        </section>
      ))}
      <p>
        It stays on this machine. Agents with the read scope can read it, and so may send it to
        their model. Each observation is kept for 24 hours, and the episodes that sum them up for 30
        days. You can pause, or delete any of it, at any time. The journal is separate: it keeps the
        changes to an open workspace’s files either way.
      </p>
    </div>
  );
}
