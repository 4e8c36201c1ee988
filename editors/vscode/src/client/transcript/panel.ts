// Sends a run and its messages to one webview. Events only trigger a read from the last message, so
// none is missed.
import {
  affectsWork,
  findPaths,
  readAttachment,
  WORK_PAUSE_MS,
  type Abilities,
  type Message,
  type Run,
} from "@sidebench/client";
import { nameOfRun } from "@sidebench/client/display/runs";
import * as vscode from "vscode";
import type { Link, LinkState } from "../daemon/link";
import { Query } from "../daemon/query";
import type { ColourOf } from "../display/colours";
import { escapeMarkup, oneLine, runLabel } from "../display/labels";
import { answerQuestion, sendPrompt } from "../mutations/conversation";
import { mutateInPlace, type MutationContext } from "../mutations/mutate";
import type { Action, FromWebview, Request, ToWebview } from "./protocol";
import type { Unsent } from "./unsent";
import { serveWebview } from "./webview";

export interface PanelParts {
  link: Link;
  colourOf: ColourOf;
  mutationContext: MutationContext;
  unsent: Unsent;
}

const CONNECTION_WARNINGS: Partial<Record<LinkState, string>> = {
  reconnecting: "Reconnecting to the daemon…",
  down: "The daemon is down. The transcript goes on when it is back.",
  unpaired: "This editor is not connected to Sidebench.",
};

/** A long transcript is sent in a few large parts, because the webview renders after each. */
const PAGES_AT_ONCE = 10;

export class Panel {
  /** The id of the last message that the webview has. Null while there is no webview to send to. */
  private after: number | undefined | null = null;
  private readonly run: Query<Run>;
  private readonly work: Query<Run["work"]>;
  private readonly abilities: Query<Abilities | null>;
  private readonly messages: Query<void>;

  constructor(
    readonly panel: vscode.WebviewPanel,
    private readonly runId: string,
    private readonly parts: PanelParts,
    act: (run: Run, action: Action) => void,
  ) {
    const { link, unsent } = parts;
    this.run = new Query(() => link.client.call("runs::get", { run_id: runId }));
    this.work = new Query(() => this.readWork(), WORK_PAUSE_MS);
    this.abilities = new Query(() => this.readAbilities());
    this.messages = new Query(() => this.readNewMessages());
    const subscriptions = vscode.Disposable.from(
      serveWebview(panel, unsent, runId, (request) => this.serve(request)),
      this.run.onDidChange(() => this.sendState()),
      this.work.onDidChange(() => this.sendState()),
      this.abilities.onDidChange(() => this.sendState()),
      this.messages.onDidChange(() => this.sendState()),
      link.onDidChange(() => this.refresh()),
      link.onEvent((event) => panel.visible && affectsWork(event) && this.work.refresh()),
      link.onEvent(({ type, data }) => {
        if (type === "reset") this.refresh();
        else if (type === "runs::message" && data.run_id === runId) this.messages.refresh();
        else if (type === "runs::updated" && data.id === runId) this.run.refresh();
        else if (type === "editor::changed" && data.author.run_id === runId) this.run.refresh();
      }),
      link.onEvent(({ type, data }) => {
        if (type === "runs::abilities::updated" && data.run_id === runId) this.abilities.refresh();
      }),
      // VS Code throws a hidden webview away, and starts a new one when it is shown.
      panel.onDidChangeViewState(() => panel.visible || (this.after = null)),
      panel.webview.onDidReceiveMessage((message: FromWebview) => {
        if (message.type === "ready") {
          this.after = undefined;
          this.refresh();
        } else if (message.type === "action" && this.run.value) {
          act(this.run.value, message.action);
        }
      }),
    );
    panel.onDidDispose(() => {
      this.after = null;
      subscriptions.dispose();
    });
  }

  private refresh(): void {
    this.sendState();
    if (this.parts.link.state !== "live") return;
    this.run.refresh();
    this.work.refresh();
    this.abilities.refresh();
    this.messages.refresh();
  }

  private sendState(): void {
    const { run } = this;
    const { link } = this.parts;
    if (run.value) this.panel.title = escapeMarkup(oneLine(runLabel(run.value), 40));
    const state = {
      run: run.value && { ...run.value, work: this.work.value },
      warning: CONNECTION_WARNINGS[link.state] ?? run.error ?? this.messages.error,
      canSteer: link.canUse("steer"),
      isReadOnly: !link.hasScope("steer"),
      abilities: this.abilities.value ?? null,
      colours: run.value && this.coloursIn(run.value),
    };
    this.send({ type: "state", state });
  }

  private coloursIn(run: Run): [string, string][] {
    const authors = run.pending_permission?.endangers.map(({ author }) => author) ?? [];
    const others = authors.filter(({ kind }) => kind === "run").map(({ name }) => name);
    return [nameOfRun(run), ...others].map((agent) => [agent, this.parts.colourOf(agent)]);
  }

  private async serve(request: Request): Promise<unknown> {
    const { link, mutationContext, unsent } = this.parts;
    const run = this.run.value;
    if (!run) throw new Error("The run could not be read");
    switch (request.type) {
      case "find":
        return findPaths(link.client, run.work_root ?? run.root, request.query);
      case "attachment":
        return readAttachment(link.client, run.id, request.attachmentId);
      case "send":
        await mutateInPlace(mutationContext, sendPrompt, { ...request, run });
        return unsent.edit(run.id, { sent: request.draft });
      case "answer":
        await mutateInPlace(mutationContext, answerQuestion, { ...request, run });
        unsent.set(run.id, { answer: null });
        return this.send({ type: "answered" });
      default:
        return null;
    }
  }

  private async readAbilities(): Promise<Abilities | null> {
    return (await this.parts.link.client.call("runs::abilities", { run_id: this.runId })).abilities;
  }

  private async readWork(): Promise<Run["work"]> {
    return (await this.parts.link.client.call("runs::get", { run_id: this.runId, work: true }))
      .work;
  }

  private async readNewMessages(): Promise<void> {
    const { after } = this;
    if (after === null) return;
    const { client } = this.parts.link;
    const messages: Message[] = [];
    let next = after;
    let more = true;
    for (let pages = 0; more && pages < PAGES_AT_ONCE; pages++) {
      const page = await client.call("runs::messages", { run_id: this.runId, after: next });
      messages.push(...page.messages);
      ({ next, more } = page);
    }
    if (after !== this.after) return;
    this.after = next;
    this.send({ type: "messages", messages });
    if (more) this.messages.refresh();
  }

  private send(message: ToWebview): void {
    if (this.after !== null) void this.panel.webview.postMessage(message);
  }
}
