// What depends on whether the workspace is trusted.
import { refetch } from "../daemon/queries";
import { refetchDefinitions } from "../definitions/use-definition";

export function refetchAfterTrust(): void {
  refetchDefinitions();
  refetch("canvas::list");
}
