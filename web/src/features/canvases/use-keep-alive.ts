// Tells the daemon that someone is looking at an instance, which it would otherwise close as idle.
import { useEffect } from "react";
import { useWorkspace } from "../../shared/workspace/context";

/**
 * The interval is short enough that a few lost requests still meet the daemon's 30-minute limit.
 */
const TOUCH_MS = 4 * 60_000;

export function useKeepAlive(instanceId: string, shown: boolean): void {
  const { api } = useWorkspace();
  useEffect(() => {
    if (!shown) return;
    let timer: ReturnType<typeof setTimeout> | undefined;
    function touch() {
      clearTimeout(timer);
      if (document.hidden) return;
      // A failure is ignored, because an event reports an instance that has closed.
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
