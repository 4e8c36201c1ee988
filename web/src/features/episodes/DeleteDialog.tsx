// Asks which part of the history to delete, and says exactly what would go.
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { usePolicy } from "../../shared/daemon/use-companion";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { RadioList } from "../../shared/ui/RadioList";
import { useWorkspace } from "../../shared/workspace/context";
import { dateLabel, dayOf, type Span } from "./day";
import { warningFor, type Target } from "./deletions";
import { erase } from "./erase";
import { MAX_EPISODES, useLatestEpisodes } from "./use-episodes";

type Kind = Exclude<Target["kind"], "episode">;

export function DeleteDialog({ shownDay, close }: { shownDay?: Span; close: () => void }) {
  const { root } = useWorkspace().api;
  const { isConfined: disabled } = usePolicy();
  const apps = useRecordedApps();
  const [day] = useState(() => shownDay ?? dayOf(Date.now()));
  const [chosen, choose] = useState<Kind>(shownDay ? "day" : "hour");
  const [appId, setAppId] = useState<string>();
  const deleting = useMutation({ mutationFn: erase, onSuccess: close });

  const kind = disabled ? "workspace" : chosen;
  const app = apps.find(({ id }) => id === appId) ?? apps[0];
  const target: Target | undefined = kind === "app" ? app && { kind, ...app } : { kind, day, root };

  return (
    <Modal className="dialog" aria-label="Delete history" onDismiss={close}>
      <div>
        <h2>Delete history</h2>
        <RadioList<Kind>
          label="What to delete"
          options={{
            hour: { name: "The last hour", disabled },
            day: { name: "One day", about: dateLabel(day), disabled },
            workspace: { name: "This workspace" },
            app: { name: "One app", disabled: disabled || !app },
            all: { name: "Everything", disabled },
          }}
          value={kind}
          onChange={choose}
        />
        {kind === "app" && (
          <select
            aria-label="App"
            value={app?.id}
            onChange={({ target }) => setAppId(target.value)}
          >
            {apps.map(({ id, name }) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        )}
        <p aria-live="polite">{target && warningFor(target)}</p>
        <ErrorMessage error={deleting.error} />
        <DialogButtons onCancel={close}>
          <button
            className="button danger"
            disabled={!target || deleting.isPending}
            onClick={() => target && deleting.mutate(target)}
          >
            Delete
          </button>
        </DialogButtons>
      </div>
    </Modal>
  );
}

/** The apps in the history, plus the allowed apps, whose episodes may be beyond the read limit. */
function useRecordedApps() {
  const episodes = useLatestEpisodes(undefined, "", MAX_EPISODES).data?.episodes ?? [];
  const names = new Map(usePolicy().policy?.apps.map((id) => [id.toLowerCase(), id]));
  for (const { id, name } of episodes.flatMap(({ apps }) => apps)) {
    names.set(id.toLowerCase(), `${name} (${id})`);
  }
  return [...names].map(([id, name]) => ({ id, name }));
}
