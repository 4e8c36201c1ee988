// Sends a run and its messages to one webview. Events only trigger a read from the last message, so
// none is missed.
import { affectsWork, WORK_PAUSE_MS, type Run } from "@sidebench/client";
import { nameOfRun } from "@sidebench/client/display/runs";
import * as vscode from "vscode";
import type { Link, LinkState } from "../daemon/link";
import { Query } from "../daemon/query";
import type { ColourOf } from "../display/colours";
import { escapeMarkup, oneLine, runLabel } from "../display/labels";
import type { Action, FromWebview, ToWebview } from "./protocol";

const CONNECTION_WARNINGS: Partial<Record<LinkState, string>> = {
  reconnecting: "Reconnecting to the daemon…",
  down: "The daemon is down. The transcript goes on when it is back.",
  unpaired: "This editor is not connected to Sidebench.",
};

export class Panel {
  /** The id of the last message that the webview has. Null while there is no webview to send to. */
  private after: number | undefined | null = null;
  private readonly run: Query<Run>;
  private readonly work: Query<Run["work"]>;
  private readonly messages: Query<void>;

  constructor(
    readonly panel: vscode.WebviewPanel,
    private readonly runId: string,
    private readonly link: Link,
    private readonly colourOf: ColourOf,
    act: (run: Run, action: Action) => void,
  ) {
    this.run = new Query(() => link.client.call("runs::get", { run_id: runId }));
    this.work = new Query(() => this.readWork(), WORK_PAUSE_MS);
    this.messages = new Query(() => this.readNewMessages());
    const subscriptions = vscode.Disposable.from(
      this.run.onDidChange(() => this.sendState()),
      this.work.onDidChange(() => this.sendState()),
      this.messages.onDidChange(() => this.sendState()),
      link.onDidChange(() => this.refresh()),
      link.onEvent((event) => panel.visible && affectsWork(event) && this.work.refresh()),
      link.onEvent(({ type, data }) => {
        if (type === "reset") this.refresh();
        else if (type === "runs::message" && data.run_id === runId) this.messages.refresh();
        else if (type === "runs::updated" && data.id === runId) this.run.refresh();
        else if (type === "editor::changed" && data.author.run_id === runId) this.run.refresh();
      }),
      // VS Code throws a hidden webview away, and starts a new one when it is shown.
      panel.onDidChangeViewState(() => panel.visible || (this.after = null)),
      panel.webview.onDidReceiveMessage((message: FromWebview) => {
        if (message.type === "ready") {
          this.after = undefined;
          this.refresh();
        } else if (this.run.value) {
          act(this.run.value, message);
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
    if (this.link.state !== "live") return;
    this.run.refresh();
    this.work.refresh();
    this.messages.refresh();
  }

  private sendState(): void {
    const { link, run } = this;
    if (run.value) this.panel.title = escapeMarkup(oneLine(runLabel(run.value), 40));
    const state = {
      run: run.value && { ...run.value, work: this.work.value },
      warning: CONNECTION_WARNINGS[link.state] ?? run.error ?? this.messages.error,
      canSteer: link.canUse("steer"),
      colours: run.value && this.coloursIn(run.value),
    };
    this.send({ type: "state", state });
  }

  private coloursIn(run: Run): [string, string][] {
    const authors = run.pending_permission?.endangers.map(({ author }) => author) ?? [];
    const others = authors.filter(({ kind }) => kind === "run").map(({ name }) => name);
    return [nameOfRun(run), ...others].map((agent) => [agent, this.colourOf(agent)]);
  }

  private async readWork(): Promise<Run["work"]> {
    return (await this.link.client.call("runs::get", { run_id: this.runId, work: true })).work;
  }

  private async readNewMessages(): Promise<void> {
    const { after } = this;
    if (after === null) return;
    const page = await this.link.client.call("runs::messages", { run_id: this.runId, after });
    if (after !== this.after) return;
    this.after = page.next;
    this.send({ type: "messages", messages: page.messages });
    if (page.more) this.messages.refresh();
  }

  private send(message: ToWebview): void {
    if (this.after !== null) void this.panel.webview.postMessage(message);
  }
}
