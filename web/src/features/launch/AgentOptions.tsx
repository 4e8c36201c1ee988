// The chosen agent's models and modes in the launch form, and asking the agent for them.
import { hasCode } from "@sidebench/client";
import { sentence } from "@sidebench/client/display/words";
import { LaunchOptions, type Drafting } from "@sidebench/components";
import { useMutation } from "@tanstack/react-query";
import { refetchDefinitions } from "../../shared/daemon/invalidation";
import { queries } from "../../shared/daemon/queries";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { useWorkspace } from "../../shared/workspace/context";

/** The parent keys this component by the agent, so that one's failure is not shown for another. */
export function AgentOptions({ agent, draft, update, abilities }: Drafting & { agent: string }) {
  const { api } = useWorkspace();
  const asking = useMutation({
    mutationFn: async ({ trust }: { trust: boolean }) => {
      if (trust) await api.call("trust::grant", {}).then(refetchDefinitions);
      await api.call("runs::probe", { agent });
      await queries.invalidateQueries({ queryKey: ["runs::abilities"] });
    },
  });
  if (hasCode(asking.error, "untrusted") && !abilities) {
    return (
      <p className="kept-note" role="alert">
        <strong>Trust this workspace?</strong> {sentence(asking.error.message)}{" "}
        <button type="button" className="button" onClick={() => asking.mutate({ trust: true })}>
          Trust and ask
        </button>
      </p>
    );
  }
  return (
    <>
      <LaunchOptions
        agent={agent}
        abilities={abilities}
        chosen={draft.options}
        onChange={(options) => update((now) => ({ ...now, options }))}
        isAsking={asking.isPending}
        onAsk={() => asking.mutate({ trust: false })}
      />
      {!abilities && <ErrorMessage error={asking.error} />}
    </>
  );
}
