// What stands in the way of saving or using a definition.
import type { Definition, DefinitionText } from "@sidebench/client";
import { eclipseOf, SOURCES, withoutPath } from "@sidebench/client/display/definitions";
import { explain, sentence } from "@sidebench/client/display/words";
import { Banner } from "../../shared/ui/Banner";
import { reporting } from "../../shared/ui/Toasts";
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
  const eclipse = listed && eclipseOf(listed, all);
  const { stale, error, overwrite } = editing;
  return (
    <>
      {eclipse === "untrusted" && (
        <Banner tone="info" actions={{ "Trust…": () => reporting(grantTrust(workspace)) }}>
          Not in use until you trust this workspace.
        </Banner>
      )}
      {eclipse && eclipse !== "untrusted" && (
        <Banner
          tone="info"
          actions={{
            "Open that one": () => workspace.tabs.show({ kind: "definition", definition: eclipse }),
          }}
        >
          Not in use: the {SOURCES[eclipse.source]} has a definition of this name.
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
          <strong>Not saved.</strong> {withoutPath(explain(error))}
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
