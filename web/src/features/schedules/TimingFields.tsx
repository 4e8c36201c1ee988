// The fields that say when a schedule fires, with a preview of the next times.
import {
  dueTime,
  localZone,
  triggerOf,
  UNITS,
  type Timing,
  type Unit,
} from "@sidebench/client/display/timing";
import { useQuery } from "@tanstack/react-query";
import { useId } from "react";
import { useDebounced } from "../../shared/lib/hooks";
import { Explanation } from "../../shared/ui/Explanation";
import { SegmentedControl } from "../../shared/ui/SegmentedControl";
import { useWorkspace } from "../../shared/workspace/context";

const KINDS = { cron: "Cron", every: "Interval", at: "Once" };

interface Props {
  timing: Timing;
  onChange: (timing: Timing) => void;
}

export function TimingFields({ timing, onChange }: Props) {
  const zones = useId();
  const field = (name: "cron" | "timezone" | "amount" | "at") => ({
    value: timing[name],
    spellCheck: false,
    onChange: ({ target }: { target: HTMLInputElement }) =>
      onChange({ ...timing, [name]: target.value }),
  });
  return (
    <>
      <div>
        <span>When</span>
        <span className="controls">
          <SegmentedControl
            label="When"
            options={KINDS}
            value={timing.kind}
            onChange={(kind) => onChange({ ...timing, kind })}
          />
          {timing.kind === "cron" && (
            <>
              <input
                className="cron"
                aria-label="Cron expression"
                title="minute hour day month weekday"
                placeholder="min hour day month weekday"
                {...field("cron")}
              />
              <input
                className="zone"
                aria-label="Time zone"
                placeholder="The daemon's zone"
                list={zones}
                {...field("timezone")}
              />
              <datalist id={zones}>
                {Intl.supportedValuesOf("timeZone").map((zone) => (
                  <option key={zone} value={zone} />
                ))}
              </datalist>
            </>
          )}
          {timing.kind === "every" && (
            <>
              every
              <input type="number" aria-label="Every" min={0} step="any" {...field("amount")} />
              <select
                aria-label="Unit"
                value={timing.unit}
                onChange={({ target }) => onChange({ ...timing, unit: target.value as Unit })}
              >
                {Object.keys(UNITS).map((unit) => (
                  <option key={unit} value={unit}>
                    {unit}s
                  </option>
                ))}
              </select>
            </>
          )}
          {timing.kind === "at" && <input type="datetime-local" aria-label="At" {...field("at")} />}
        </span>
      </div>
      <div>
        <span>Next</span>
        <NextTimes timing={timing} />
      </div>
    </>
  );
}

function NextTimes({ timing }: Pick<Props, "timing">) {
  const { client } = useWorkspace().api;
  const trigger = triggerOf(useDebounced(timing, 200));
  const { data, error } = useQuery({
    queryKey: ["schedules::preview", trigger],
    queryFn: ({ signal }) =>
      trigger && client.call("schedules::preview", { trigger, count: 3 }, signal),
    // The answer is not cached, because it depends on the current time.
    gcTime: 0,
    placeholderData: (last) => last,
  });
  const foreign = trigger?.timezone && trigger.timezone !== localZone();
  return (
    <p className="controls next-times" role="status" aria-label="Next times">
      {error && (
        <span className="error-text">
          <Explanation error={error} />
        </span>
      )}
      {data?.times.length === 0 && <span className="warning-text">No time in the future.</span>}
      {data?.times.map((at) => (
        <time key={at} dateTime={at}>
          {dueTime(at)}
        </time>
      ))}
      {data && foreign && <span className="muted">on your clock</span>}
    </p>
  );
}
