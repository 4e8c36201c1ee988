// Says why a definition cannot have a name, while it is typed.
import { isName } from "@sidebench/client/display/definitions";

export function SpellingError({ name }: { name: string }) {
  if (name === "" || isName(name)) return null;
  return (
    <p className="error-text" role="alert">
      Use lower-case letters and digits, and after the first also “-”, “_” and “.”.
    </p>
  );
}
