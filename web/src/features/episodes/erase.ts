// Deletes history, and with it this page's copies.
import { EPISODE_READS } from "../../shared/daemon/invalidation";
import { client } from "../../shared/daemon/login";
import { queries } from "../../shared/daemon/queries";
import { toast } from "../../shared/ui/Toasts";
import { outcomeOf, requestFor, type Target } from "./deletions";

export async function erase(target: Target): Promise<void> {
  const { deleted } = await client.call("episodes::delete", requestFor(target, Date.now()));
  // Cached answers are removed, not marked stale, or the deleted history would be shown once more.
  for (const id of EPISODE_READS) queries.removeQueries({ queryKey: [id], type: "inactive" });
  void queries.resetQueries({ queryKey: ["runs::messages"] });
  toast(outcomeOf(deleted));
}
