// Says why a request failed, if it did.
import { Explanation } from "./Explanation";

export function ErrorMessage({ error }: { error: Error | null }) {
  if (!error) return null;
  return (
    <p className="error-text" role="alert">
      <Explanation error={error} />
    </p>
  );
}
