import { fullTime, shortTime } from "@sidebench/client/display/words";

/** Shows a short time, with the full date and time as a tooltip. */
export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={fullTime(at)}>
      {shortTime(at)}
    </time>
  );
}
