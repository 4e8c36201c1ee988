// Sends a form's request to the extension, one at a time, and keeps its failure to show beside it.
import { explain } from "@sidebench/client/display/words";
import { useState } from "react";
import type { Request } from "../src/client/transcript/protocol";
import { ask } from "./editor";

export function useRequest() {
  const [isPending, setPending] = useState(false);
  const [refusal, setRefusal] = useState<string | null>(null);

  function start(request: Request) {
    if (isPending) return;
    setPending(true);
    setRefusal(null);
    void ask(request)
      .catch((error: unknown) => setRefusal(explain(error)))
      .finally(() => setPending(false));
  }

  const failure = refusal !== null && (
    <p className="error-text" role="alert">
      {refusal}
    </p>
  );
  return { start, isPending, failure };
}
