// Hooks that read one schedule and its history.
import { skipToken, useQuery } from "@tanstack/react-query";
import { useWorkspace } from "../../shared/workspace/context";

export function useSchedule(id: string | null) {
  const { client } = useWorkspace().api;
  return useQuery({
    queryKey: ["schedules::get", id],
    queryFn: id
      ? ({ signal }) => client.call("schedules::get", { schedule_id: id }, signal)
      : skipToken,
  });
}

export function useFirings(id: string) {
  const { client } = useWorkspace().api;
  return useQuery({
    queryKey: ["schedules::history", id],
    queryFn: ({ signal }) => client.call("schedules::history", { schedule_id: id }, signal),
  });
}
