// Hooks that read the companion's status and policy, which are the same in every workspace.
import { hasCode, type CompanionStatus } from "@sidebench/client";
import { useQuery } from "@tanstack/react-query";
import { client } from "./login";
import { queries } from "./queries";

export function useCompanionStatus() {
  return useQuery({
    queryKey: ["companion::status"],
    queryFn: () => client.call("companion::status", {}),
  });
}

export function cachedStatus(): CompanionStatus | undefined {
  return queries.getQueryData(["companion::status"]);
}

export function usePolicy() {
  const { data } = useQuery({
    queryKey: ["companion::policy"],
    // An error is cached as the answer, so that it stays on screen during the next fetch.
    queryFn: () =>
      client.call("companion::policy", {}).then(
        (policy) => ({ policy, error: null }),
        (error: Error) => ({ policy: undefined, error }),
      ),
  });
  return {
    policy: data?.policy,
    error: data?.error ?? null,
    isKnown: data !== undefined,
    /** The page's token is confined to this workspace, so it cannot manage the companion. */
    isConfined: hasCode(data?.error, "forbidden"),
  };
}
