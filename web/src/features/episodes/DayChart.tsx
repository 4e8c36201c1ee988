// A day's episodes and runs, a row for each, with their bars on one axis of time.
import type { Run } from "@sidebench/client";
import { authorOfRun, RUN_STATES } from "@sidebench/client/display/runs";
import { dayAndTime } from "@sidebench/client/display/words";
import { StatusIcon, WorkTag } from "@sidebench/components";
import type { CSSProperties } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { authorStyle } from "../../shared/authors/authors";
import { RowList, type RowListProps } from "../../shared/ui/RowList";
import { useWorkspace } from "../../shared/workspace/context";
import { useWorkStates } from "../../shared/workspace/use-work";
import { axisOf, lengthLabel, placeOn, type Axis, type Span } from "./day";
import type { DayRow } from "./day-rows";
import { placeOf } from "./episodes";
import { EpisodeSummary } from "./EpisodeSummary";

interface Props extends Pick<RowListProps<DayRow>, "rows" | "cursor" | "onChoose" | "onKey"> {
  day: Span;
  now: number;
}

function leftOf(axis: Axis, at: number): CSSProperties {
  return {
    left: `${placeOn(axis, { from: at, to: at }).left}%`,
  };
}

export function DayChart({ day, now, ...list }: Props) {
  const axis = axisOf(day, list.rows);
  const work = useWorkStates(list.rows.flatMap(({ run }) => run ?? []));
  const startOf = ({ from }: Span) => dayAndTime(new Date(from).toISOString(), new Date(day.from));
  return (
    <div className="day-chart">
      <div className="day-axis" aria-hidden>
        <div className="track">
          {axis.ticks.map((tick) => (
            <span key={tick} className="tick" style={leftOf(axis, tick)}>
              {new Date(tick).toLocaleTimeString(undefined, { hour: "numeric" })}
            </span>
          ))}
          {now > axis.from && now < axis.to && <span className="now" style={leftOf(axis, now)} />}
        </div>
      </div>
      <RowList
        {...list}
        label="Episodes and runs"
        rowHeight={46}
        keyOf={({ id }) => id}
        attributesOf={({ run }) => ({
          className: "item",
          style: run && authorStyle(authorOfRun(run)),
        })}
        render={(row) => (
          <>
            {row.run ? (
              <RunSummary run={row.run} work={work[row.run.id]} at={startOf(row)} />
            ) : (
              <EpisodeSummary episode={row.episode} at={startOf(row)} />
            )}
            <Bar axis={axis} span={row} />
          </>
        )}
      />
    </div>
  );
}

function RunSummary({ run, work, at }: { run: Run; work: Run["work"]; at: string }) {
  const { root } = useWorkspace().api;
  return (
    <div className="summary">
      <div>
        <span className="clip grow">{run.title}</span>
        <WorkTag work={work} />
        <StatusIcon status={run.status} />
      </div>
      <div className="muted">
        <span className="clip grow">
          {run.root !== root && `${placeOf({ source: "editor", root: run.root })} · `}
          <AuthorName author={authorOfRun(run)} /> {RUN_STATES[run.status]}
        </span>
        <time dateTime={run.created_at}>{at}</time>
      </div>
    </div>
  );
}

function Bar({ axis, span }: { axis: Axis; span: Span }) {
  const { left, width, startsEarlier, endsLater } = placeOn(axis, span);
  const classes = ["bar", startsEarlier && "starts-earlier", endsLater && "ends-later"];
  return (
    <div className="track">
      <span
        className={classes.filter(Boolean).join(" ")}
        style={{ left: `${left}%`, width: `${width}%` }}
        title={lengthLabel(span)}
      />
    </div>
  );
}
