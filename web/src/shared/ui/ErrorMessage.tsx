// Says why a request failed, if it did.
import { explain } from "@sidebench/client/display/words";

export function ErrorMessage({ error }: { error: Error | null }) {
  if (!error) return null;
  return (
    <p className="error-text" role="alert">
      {explain(error)}
    </p>
  );
}
