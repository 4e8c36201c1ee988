// Shows why a schedule keeps failing, with its last firings.
import { Firings } from "./Firings";
import { Problem } from "./Problem";
import { useSchedule } from "./use-schedule";

export function FailingSchedule({ scheduleId }: { scheduleId: string }) {
  const schedule = useSchedule(scheduleId).data;
  return (
    <>
      {schedule && <Problem schedule={schedule} />}
      <Firings scheduleId={scheduleId} step={3} />
    </>
  );
}
