// Tells the daemon that someone is looking at an instance, which it would otherwise close as idle.
import { useEffect } from "react";
import { useWorkspace } from "../../shared/workspace/context";

/** Several may be lost within the daemon's 30 minutes. */
const TOUCH_MS = 4 * 60_000;

export function useKeepAlive(instanceId: string, shown: boolean): void {
  const { api } = useWorkspace();
  useEffect(() => {
    if (!shown) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    function touch() {
      clearTimeout(timer);
      if (document.hidden) return;
      // If the instance has gone, an event says so.
      api.call("canvas::touch", { instance_id: instanceId }).catch(() => {});
      timer = setTimeout(touch, TOUCH_MS);
    }
    touch();
    document.addEventListener("visibilitychange", touch);
    return () => {
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", touch);
    };
  }, [api, instanceId, shown]);
}
