// The icons beside a name that say who is at work there.
import { Circle, Eye, Pencil } from "lucide-react";
import { authorColour } from "../../shared/authors/authors";
import type { Mark } from "./use-presence";

const ICONS = { writing: Pencil, reading: Eye, unsaved: Circle };
/** More would crowd out the name. The tooltip has them all. */
const MAX_ICONS = 3;

export function labelOf(marks: Mark[]): string {
  return marks.map(({ label }) => label).join("\n");
}

export function PresenceMarks({ marks }: { marks: Mark[] }) {
  if (marks.length === 0) return null;
  const label = labelOf(marks);
  return (
    <span className="presence" role="img" aria-label={label} title={label}>
      {marks.slice(0, MAX_ICONS).map(({ author }) => {
        const Icon = ICONS[author.state];
        const style = { color: authorColour(author) };
        return <Icon key={author.run_id ?? ""} className={author.state} size={12} style={style} />;
      })}
    </span>
  );
}
