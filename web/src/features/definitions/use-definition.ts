// Hooks that read one definition and its versions.
import { hasCode, type DefinitionText } from "@sidebench/client";
import { addressOf, keyOf, type DefinitionId } from "@sidebench/client/display/definitions";
import { skipToken, useQuery } from "@tanstack/react-query";
import { refetchDefinitions } from "../../shared/daemon/invalidation";
import { queries } from "../../shared/daemon/queries";
import { useWorkspace } from "../../shared/workspace/context";

function orIfMissing<Value>(value: Value) {
  return (error: unknown) => {
    if (hasCode(error, "not_found")) return value;
    throw error;
  };
}

/** Reads a definition's current file. The data is null if there is none. */
export function useDefinition(id: DefinitionId) {
  const { client, root } = useWorkspace().api;
  return useQuery({
    queryKey: ["definitions::get", keyOf(id)],
    queryFn: ({ signal }) =>
      client
        .call("definitions::get", { ...addressOf(id, root), source: id.source }, signal)
        .catch(orIfMissing(null)),
  });
}

/**
 * Puts saved text in the cache, so that the editor does not show the old text until the next fetch.
 */
export function cacheSaved(id: DefinitionId, content: string, version: number): void {
  const queryKey = ["definitions::get", keyOf(id)];
  void queries.cancelQueries({ queryKey });
  queries.setQueryData<DefinitionText | null>(queryKey, (old) => {
    return { ...id, path: old?.path ?? null, content, version, error: null };
  });
  refetchDefinitions();
}

/** The text of one version. Version 0 is empty. */
export function useVersionText(id: DefinitionId, version: number | undefined) {
  const { client, root } = useWorkspace().api;
  const request = { ...addressOf(id, root), source: id.source, version };
  const read = async ({ signal }: { signal: AbortSignal }) =>
    version === 0 ? "" : (await client.call("definitions::get", request, signal)).content;
  return useQuery({
    queryKey: ["definitions::get", keyOf(id), version],
    queryFn: version === undefined ? skipToken : read,
  });
}

export function useVersions(id: DefinitionId) {
  const { client, root } = useWorkspace().api;
  return useQuery({
    queryKey: ["definitions::versions", keyOf(id)],
    queryFn: ({ signal }) =>
      client
        .call("definitions::versions", addressOf(id, root), signal)
        .then(({ versions }) => versions, orIfMissing([])),
    enabled: id.source !== "builtin",
  });
}
