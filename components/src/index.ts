// The React components that both the page and the VS Code extension's webview show.
// `Markdown` has its own entry point, so that the page downloads it only when it is needed.
export { FileLink } from "./base/FileLink";
export { Collapsible } from "./base/Collapsible";
export { TextBox } from "./base/TextBox";
export { Time } from "./base/Time";
export { HostContext, useHost, type Host } from "./base/host";
export { isMac, isModKey, modKeyLabel, onModEnter } from "./base/keys";
export { Clashes } from "./diff/Clashes";
export { LineCounts } from "./diff/LineCounts";
export { LineTable, type OnLine, type Annotations } from "./diff/LineTable";
export { ClashSide } from "./diff/ClashSide";
export { parsePatch, type PatchLine } from "./diff/patch";
export { findSection } from "./markdown/sections";
export { FollowUpBox } from "./prompt/FollowUpBox";
export { LaunchOptions } from "./prompt/LaunchOptions";
export { PromptBox, type Drafting } from "./prompt/PromptBox";
export { BackgroundWork } from "./run/BackgroundWork";
export { EndangeredWork } from "./run/EndangeredWork";
export { QuestionForm } from "./run/QuestionForm";
export { RequestDetails } from "./run/RequestDetails";
export { RunEnding } from "./run/RunEnding";
export { StatusIcon } from "./run/StatusIcon";
export { WorkTag } from "./run/WorkTag";
export { StepIcon } from "./transcript/StepIcon";
export { Transcript } from "./transcript/Transcript";
export { withMessages, type Entry } from "./transcript/entries";
