// Chooses the name and icon for each kind of tab.
import type { DefinitionId } from "@sidebench/client/display/definitions";
import { count, dayAndTime } from "@sidebench/client/display/words";
import { StatusIcon } from "@sidebench/components";
import {
  AppWindow,
  BookText,
  Box,
  CalendarClock,
  CodeXml,
  FileDiff,
  Footprints,
  History,
  Inbox,
  ListChecks,
  ScrollText,
  TriangleAlert,
} from "lucide-react";
import { useStore } from "zustand";
import { useShallow } from "zustand/react/shallow";
import { useAttention } from "../features/attention/use-attention";
import { useFileMarks } from "../features/presence/use-presence";
import { draftKey, useDraft } from "../shared/lib/definition-drafts";
import { useSchedule } from "../features/schedules/use-schedule";
import { baseName, parentOf } from "../shared/lib/paths";
import type { CanvasTab, FileTab, Tab } from "../shared/tabs/tab-kinds";
import { useWorkspace } from "../shared/workspace/context";
import { useRun } from "../shared/workspace/use-operation";
import { TabButton } from "./TabButton";

export function TabLabel({ tab }: { tab: Tab }) {
  const diff = <FileDiff size={14} />;
  const history = <History size={14} />;
  const companion = <Footprints size={14} />;
  switch (tab.kind) {
    case "file":
      return <FileTabLabel tab={tab} />;
    case "diff":
      return <TabButton tab={tab} path={tab.path} icon={diff} detail="diff" />;
    case "change":
      return <TabButton tab={tab} path={tab.change.path} icon={history} detail="change" />;
    case "group": {
      const { change_count: changes, paths, head_move: move } = tab.group;
      if (move) return <TabButton tab={tab} name={move.summary} icon={history} detail="timeline" />;
      const path = changes === 1 ? paths[0] : undefined;
      const name = path === undefined ? count(changes, "change") : undefined;
      return <TabButton tab={tab} path={path} name={name} icon={history} detail="timeline" />;
    }
    case "history":
      return <TabButton tab={tab} path={tab.path} icon={history} detail="history" />;
    case "past": {
      const { path, at } = tab.point;
      const name = path === undefined ? "Workspace" : undefined;
      return (
        <TabButton
          tab={tab}
          path={path}
          name={name}
          icon={history}
          detail={`at ${dayAndTime(at)}`}
        />
      );
    }
    case "review":
      return <ReviewLabel tab={tab} runId={tab.runId} />;
    case "run":
      return <RunLabel tab={tab} runId={tab.runId} />;
    case "worktree-file":
      return <TabButton tab={tab} path={tab.path} icon={<Box size={14} />} detail="worktree" />;
    case "embedded":
      return <EmbeddedLabel tab={tab} runId={tab.runId} />;
    case "attention":
      return <TabButton tab={tab} name="Attention" icon={<Inbox size={14} />} />;
    case "definition":
      return <DefinitionLabel tab={tab} id={tab.definition} />;
    case "schedule":
      return <ScheduleLabel tab={tab} scheduleId={tab.scheduleId} />;
    case "canvas":
      return <CanvasLabel tab={tab} />;
    case "canvas-logs": {
      const icon = <ScrollText size={14} />;
      return <TabButton tab={tab} name={tab.extension.extension_id} icon={icon} detail="logs" />;
    }
    case "consent":
      return <TabButton tab={tab} name="What is recorded" icon={companion} />;
    case "companion":
      return <TabButton tab={tab} name="Companion" icon={companion} detail="settings" />;
    case "day":
      return <TabButton tab={tab} name="Your day" icon={companion} />;
    case "brief":
      return <TabButton tab={tab} name="Where you left off" icon={companion} />;
    case "incoming":
      return <TabButton tab={tab} path={tab.file.state.path} icon={diff} detail="on disk" />;
  }
}

function ReviewLabel({ tab, runId }: { tab: Tab; runId: string }) {
  const name = useRun(runId).data?.title ?? "Run";
  return <TabButton tab={tab} name={name} icon={<ListChecks size={14} />} detail="review" />;
}

function RunLabel({ tab, runId }: { tab: Tab; runId: string }) {
  const run = useRun(runId).data;
  const icon = run && <StatusIcon status={run.status} />;
  return <TabButton tab={tab} name={run?.title ?? "Run"} icon={icon} detail="run" />;
}

function EmbeddedLabel({ tab, runId }: { tab: Tab; runId: string | undefined }) {
  const { api } = useWorkspace();
  const title = useRun(runId).data?.title ?? "Run";
  const name = runId === undefined ? baseName(api.root) : title;
  return <TabButton tab={tab} name={name} icon={<CodeXml size={14} />} detail="VS Code" />;
}

function DefinitionLabel({ tab, id }: { tab: Tab; id: DefinitionId }) {
  const dirty = useDraft(draftKey(id, useWorkspace().api.root)) !== null;
  const icon = <BookText size={14} />;
  return <TabButton tab={tab} name={id.name} icon={icon} detail={id.kind} dirty={dirty} />;
}

function ScheduleLabel({ tab, scheduleId }: { tab: Tab; scheduleId: string }) {
  const name = useSchedule(scheduleId).data?.name ?? "Schedule";
  return <TabButton tab={tab} name={name} icon={<CalendarClock size={14} />} detail="schedule" />;
}

function CanvasLabel({ tab }: { tab: CanvasTab }) {
  const { instance, gone } = tab;
  const asks = useAttention().data?.items.some(
    ({ canvas }) => canvas?.instance_id === instance.instance_id,
  );
  const promptTone = asks ? "warning-text" : undefined;
  const tone = gone?.fault ? "error-text" : promptTone;
  return (
    <TabButton
      tab={tab}
      name={instance.title}
      icon={<AppWindow size={14} className={tone} />}
      detail={gone ? "closed" : "canvas"}
      warning={asks ? "has a prompt" : undefined}
    />
  );
}

function FileTabLabel({ tab }: { tab: FileTab }) {
  const { tabs } = useWorkspace();
  const { path, dirty, warning } = useStore(
    tab.file.store,
    useShallow(({ path, dirty, disk, saveError, draftNotStored }) => {
      const failure = saveError !== null || draftNotStored ? "not saved" : undefined;
      return { path, dirty, warning: disk ? `${disk.kind} on disk` : failure };
    }),
  );
  const marks = useFileMarks(path);
  const sameName = tabs.files.filter((file) => baseName(file.state.path) === baseName(path));
  return (
    <TabButton
      tab={tab}
      path={path}
      dirty={dirty}
      warning={warning}
      marks={marks}
      icon={warning && <TriangleAlert size={14} className="warning-text" />}
      detail={sameName.length > 1 ? baseName(parentOf(path)) : undefined}
    />
  );
}
