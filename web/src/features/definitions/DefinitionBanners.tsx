// Banners that say why a definition cannot be saved or is not in use.
import { hasCode, type Definition, type DefinitionText } from "@sidebench/client";
import { SOURCES, whyInactive, withoutPath } from "@sidebench/client/display/definitions";
import { explain, sentence } from "@sidebench/client/display/words";
import { Banner } from "../../shared/ui/Banner";
import { Explanation } from "../../shared/ui/Explanation";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { grantTrust } from "../launch/trust";
import type { Editing } from "./use-editing";

interface Props {
  saved: DefinitionText | null;
  listed: Definition | undefined;
  all: Definition[];
  editing: Editing;
}

export function DefinitionBanners({ saved, listed, all, editing }: Props) {
  const workspace = useWorkspace();
  const inactiveBecause = listed && whyInactive(listed, all);
  const approval = listed?.needs_approval;
  const { stale, error, overwrite } = editing;
  return (
    <>
      {inactiveBecause === "untrusted" && (
        <Banner tone="info" actions={{ "Trust…": () => reportFailure(grantTrust(workspace)) }}>
          Not in use until you trust this workspace.
        </Banner>
      )}
      {inactiveBecause && inactiveBecause !== "untrusted" && (
        <Banner
          tone="info"
          actions={{
            "Open that one": () =>
              workspace.tabs.show({ kind: "definition", definition: inactiveBecause }),
          }}
        >
          Not in use: the {SOURCES[inactiveBecause.source]} has a definition of this name.
        </Banner>
      )}
      {approval && (
        <Banner
          tone="warning"
          actions={{ "Approve…": () => reportFailure(grantTrust(workspace, sentence(approval))) }}
        >
          <strong>It cannot run yet.</strong> {sentence(approval)}
        </Banner>
      )}
      {stale && saved && (
        <Banner tone="warning" actions={{ [`Save over version ${saved.version}`]: overwrite }}>
          The file changed while you were editing. Its lines are red, and yours are green.
        </Banner>
      )}
      {stale && !saved && (
        <Banner tone="warning" actions={{ "Recreate it": overwrite }}>
          The file was deleted while you were editing.
        </Banner>
      )}
      {error && (
        <Banner tone="error">
          <strong>Not saved.</strong>{" "}
          {hasCode(error, "unreachable") ? (
            <Explanation error={error} />
          ) : (
            withoutPath(explain(error))
          )}
        </Banner>
      )}
      {!error && saved?.error && (
        <Banner tone="error">
          <strong>The file is broken.</strong> {sentence(withoutPath(saved.error))}
        </Banner>
      )}
    </>
  );
}
