// Reads the workspace's extensions and their instances. That starts none of them.
import { useQuery } from "@tanstack/react-query";
import { canvasListQuery } from "../../shared/daemon/canvas-list";
import { useWorkspace } from "../../shared/workspace/context";

export function useCanvasList() {
  return useQuery(canvasListQuery(useWorkspace().api));
}
