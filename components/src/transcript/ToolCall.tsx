// One use of a tool: a line that opens to its input, diffs and output.
import type { MessageOf } from "@sidebench/client";
import {
  Brain,
  FileInput,
  FileText,
  Globe,
  LoaderCircle,
  Pencil,
  Search,
  SquareTerminal,
  Trash2,
  Wrench,
  type LucideIcon,
} from "lucide-react";
import { Collapsible } from "../base/Collapsible";
import { FileLink } from "../base/FileLink";
import { DiffCard } from "../diff/DiffCard";
import { Output } from "./Output";

type Call = MessageOf<"tool_call">;

const ICONS: Partial<Record<Call["tool_kind"], LucideIcon>> = {
  read: FileText,
  edit: Pencil,
  delete: Trash2,
  move: FileInput,
  search: Search,
  execute: SquareTerminal,
  think: Brain,
  fetch: Globe,
};

export function ToolCall({ call, live }: { call: Call; live: boolean }) {
  const { title, status, paths, diffs, output } = call;
  const input = diffs.length === 0 ? call.input : null;
  const unfinished = status === "pending" || status === "in_progress";
  const Icon = ICONS[call.tool_kind] ?? Wrench;
  const others = paths.filter((path) => !diffs.some((diff) => diff.path === path));
  const summary = (
    <>
      {unfinished && live ? <LoaderCircle size={14} className="spinning" /> : <Icon size={14} />}
      <span className="clip title" title={title}>
        {title || call.tool_kind}
      </span>
      {status === "failed" && <span className="error-text">failed</span>}
      {unfinished && !live && <span>not finished</span>}
    </>
  );
  const opensByDefault =
    status === "failed" ? Boolean(output) : status === "completed" && diffs.length > 0;
  return (
    <div className="step" role="group" aria-label={`Tool: ${title}`}>
      {paths.length + diffs.length > 0 || input || output ? (
        <Collapsible summary={summary} openByDefault={opensByDefault}>
          {others.map((path, index) => (
            <FileLink key={index} path={path} />
          ))}
          {input && <Output label="Input" text={input} />}
          {diffs.map((diff, index) => (
            <DiffCard key={index} {...diff} />
          ))}
          {output && <Output label="Output" text={output} />}
        </Collapsible>
      ) : (
        summary
      )}
    </div>
  );
}
