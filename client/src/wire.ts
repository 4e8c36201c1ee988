// Names for the wire types, all derived from the daemon's OpenAPI document.
import type { components, operations } from "./schema";

type Json<Body> = Body extends { content: { "application/json": infer Value } } ? Value : never;

export type OperationId = Extract<keyof operations, `${string}::${string}`>;
export type RequestOf<Id extends OperationId> = Json<NonNullable<operations[Id]["requestBody"]>>;
export type ReplyOf<Id extends OperationId> = Json<operations[Id]["responses"][200]>;

/** The operations that act on one workspace. */
export type WorkspaceOperationId = {
  [Id in OperationId]: "root" extends keyof RequestOf<Id> ? Id : never;
}[OperationId];
export type WorkspaceRequestOf<Id extends WorkspaceOperationId> = Omit<RequestOf<Id>, "root">;

export type DaemonEvent = components["schemas"]["Event"];
export type EventData<Type extends DaemonEvent["type"]> = Extract<
  DaemonEvent,
  { type: Type }
>["data"];

export type Change = EventData<"editor::changed">;
export type Author = Change["author"];
export type Basis = Change["basis"];
export type HeadMove = NonNullable<Change["head_move"]>;
export type Kept = NonNullable<Change["kept"]>;
export type NotKept = ReplyOf<"editor::delete">["not_kept"][number];
export type FileText = ReplyOf<"editor::read">;
export type MergeRegion = ReplyOf<"editor::merge">["regions"][number];
export type TreeNode = ReplyOf<"editor::tree">["tree"];
export type FilePresence = ReplyOf<"editor::presence">["files"][number];
export type PresentAuthor = FilePresence["authors"][number];
export type GitStatus = ReplyOf<"editor::git::status">;
export type GitEntry = GitStatus["entries"][number];
export type AuthorsWork = ReplyOf<"editor::git::uncommitted">["authors"][number];

export type ChangeGroup = ReplyOf<"journal::timeline">["groups"][number];
export type BlameRange = ReplyOf<"journal::blame">["ranges"][number];
export type Why = ReplyOf<"journal::why">;
export type LineCommit = NonNullable<Why["commit"]>;
export type FileDiff = ReplyOf<"journal::diff">["files"][number];
export type DiffHunk = FileDiff["hunks"][number];
export type UndoReport = ReplyOf<"journal::undo">;
export type UndoneFile = UndoReport["files"][number];
export type Run = ReplyOf<"runs::get">;
export type Invocation = Run["invocations"][number];
export type WorkState = NonNullable<Run["work"]>;

export type Agent = ReplyOf<"runs::agents">["agents"][number];
export type PermissionRequest = NonNullable<Run["pending_permission"]>;
export type Question = NonNullable<Run["pending_question"]>;
export type QuestionField = Question["fields"][number];
export type Abilities = ReplyOf<"runs::probe">;
export type AgentOption = Abilities["options"][number];
export type AgentCommand = Abilities["commands"][number];
export type Attachment = NonNullable<Invocation["attachments"]>[number];
export type LineSelection = NonNullable<RequestOf<"runs::resume">["selections"]>[number];
export type Message = ReplyOf<"runs::messages">["messages"][number];
export type MessageOf<Kind extends Message["kind"]> = Extract<Message, { kind: Kind }>;
export type LineComment = NonNullable<RequestOf<"runs::resume">["comments"]>[number];
export type AttentionItem = ReplyOf<"attention::list">["items"][number];

export type Executor = ReplyOf<"executors::list">["executors"][number];
export type ExecutorCheck = ReplyOf<"executors::check">;
export type ApplyReport = ReplyOf<"runs::apply">;
export type AppliedFile = ApplyReport["files"][number];
export type ApplyRequest = RequestOf<"runs::apply">;
export type Settlement = NonNullable<ApplyRequest["settlements"]>[number];
export type BranchChange = NonNullable<ApplyReport["branch_change"]>;
export type EditorList = ReplyOf<"ide::list">;
export type ListedEditor = EditorList["editors"][number];

export type Definition = ReplyOf<"definitions::list">["definitions"][number];
export type DefinitionText = ReplyOf<"definitions::get">;
export type DefinitionVersion = ReplyOf<"definitions::versions">["versions"][number];
export type PlaybookArgument = Definition["args"][number];
export type Schedule = ReplyOf<"schedules::get">;
export type Trigger = RequestOf<"schedules::preview">["trigger"];
export type Firing = ReplyOf<"schedules::history">["firings"][number];

export type CompanionStatus = ReplyOf<"companion::status">;
export type CompanionPolicy = ReplyOf<"companion::policy">;
export type PolicyChange = RequestOf<"companion::set-policy">;
export type Pairing = CompanionStatus["pairings"][number];
export type KnownEditor = CompanionStatus["editors"][number];
export type Episode = ReplyOf<"episodes::recent">["episodes"][number];
export type Brief = ReplyOf<"episodes::continue">;

export type CanvasList = ReplyOf<"canvas::list">;
export type CanvasExtension = CanvasList["extensions"][number];
export type CanvasInstance = CanvasList["instances"][number];
export type CanvasDeclaration = ReplyOf<"canvas::describe">["canvases"][number];
export type CanvasLogEntry = ReplyOf<"canvas::logs">["entries"][number];
export type CanvasPrompt = NonNullable<AttentionItem["canvas"]>;
