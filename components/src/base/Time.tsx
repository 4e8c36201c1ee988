import { fullTime, shortTime } from "@sidebench/client/display/words";

/** A moment in short, with the whole of it as a tooltip. */
export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={fullTime(at)}>
      {shortTime(at)}
    </time>
  );
}
