// The executor that a form has chosen, and what a check found there.
import { useQuery } from "@tanstack/react-query";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation } from "../../shared/workspace/use-operation";

export type ExecutorChoices = ReturnType<typeof useExecutor>;

/** An empty name means the daemon's default, which it lists first. */
export function useExecutor(asked: string) {
  const { api } = useWorkspace();
  const all = useOperation("executors::list", {}).data?.executors;
  const name = asked || (all?.[0]?.name ?? "");
  const check = useQuery({
    queryKey: ["executors::check", name],
    queryFn: ({ signal }) => api.call("executors::check", { name }, signal),
    // A check may create a container, so only the user starts one.
    enabled: false,
    gcTime: 0,
  });
  return { all, name, chosen: all?.find((executor) => executor.name === name), check };
}
