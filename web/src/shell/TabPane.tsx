// Chooses the view for each kind of tab.
import type { ReactElement } from "react";
import { LogsPane } from "../features/canvases/LogsPane";
import { ChangePane } from "../features/changes/ChangePane";
import { ConsentPane } from "../features/companion/ConsentPane";
import { SettingsPane } from "../features/companion/SettingsPane";
import { DefinitionPane } from "../features/definitions/DefinitionPane";
import { BriefPane } from "../features/episodes/BriefPane";
import { DayPane } from "../features/episodes/DayPane";
import { FilePane } from "../features/files/FilePane";
import { IncomingPane } from "../features/files/IncomingPane";
import { GitDiffPane } from "../features/git/GitDiffPane";
import { GroupPane } from "../features/journal/GroupPane";
import { HistoryPane } from "../features/journal/HistoryPane";
import { PastPane } from "../features/journal/PastPane";
import { ItemPane } from "../features/remedies/ItemPane";
import { ReviewPane } from "../features/review/ReviewPane";
import { QuoteButton } from "../features/runs/QuoteButton";
import { RunPane } from "../features/runs/RunPane";
import { SchedulePane } from "../features/schedules/SchedulePane";
import { WorktreeFilePane } from "../features/worktrees/WorktreeFilePane";
import type { CanvasTab, EmbeddedTab, Tab } from "../shared/tabs/tab-kinds";

export function TabPane({ tab }: { tab: Tab }) {
  // The workbench renders these two kinds, because their frames stay mounted behind other tabs.
  if (tab.kind === "embedded" || tab.kind === "canvas") return null;
  return (
    <div className="pane" role="tabpanel" aria-labelledby={`tab-${tab.id}`}>
      {contentOf(tab)}
    </div>
  );
}

function contentOf(tab: Exclude<Tab, EmbeddedTab | CanvasTab>): ReactElement {
  switch (tab.kind) {
    case "file":
      return <FilePane file={tab.file} buttons={<QuoteButton file={tab.file} />} />;
    case "diff":
      return <GitDiffPane path={tab.path} scope={tab.scope} />;
    case "change":
      return <ChangePane change={tab.change} />;
    case "group":
      return <GroupPane group={tab.group} />;
    case "history":
      return <HistoryPane path={tab.path} changeId={tab.changeId} />;
    case "past":
      return <PastPane key={`${tab.point.changeId}:${tab.point.path}`} point={tab.point} />;
    case "review":
      return <ReviewPane runId={tab.runId} />;
    case "run":
      return <RunPane runId={tab.runId} atRequest={tab.atRequest} />;
    case "worktree-file":
      return <WorktreeFilePane tab={tab} />;
    case "attention":
      return <ItemPane itemId={tab.itemId} />;
    case "definition":
      return <DefinitionPane id={tab.definition} version={tab.version} />;
    case "schedule":
      return <SchedulePane scheduleId={tab.scheduleId} />;
    case "canvas-logs":
      return <LogsPane extension={tab.extension} />;
    case "consent":
      return <ConsentPane />;
    case "companion":
      return <SettingsPane />;
    case "day":
      return <DayPane />;
    case "brief":
      return <BriefPane />;
    case "incoming":
      return <IncomingPane file={tab.file} />;
  }
}
