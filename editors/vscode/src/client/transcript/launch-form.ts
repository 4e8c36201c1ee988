// The form for a new run, which has what an input box cannot: options, completion and attachments.
import { findPaths, type Draft } from "@sidebench/client";
import { chooseAgent, isUsable } from "@sidebench/client/display/launch";
import * as vscode from "vscode";
import type { DaemonModel } from "../daemon/model";
import { Query } from "../daemon/query";
import { launch, probe } from "../mutations/launch";
import { mutateInPlace, type MutationContext } from "../mutations/mutate";
import type { FromWebview, Request, ToWebview } from "./protocol";
import type { Transcripts } from "./transcripts";
import type { Unsent } from "./unsent";
import { loadPage, serveWebview } from "./webview";

const LAST_AGENT = "lastAgent";

interface Parts {
  extension: vscode.Uri;
  state: vscode.Memento;
  model: DaemonModel;
  mutationContext: MutationContext;
  unsent: Unsent;
  transcripts: Transcripts;
}

class LaunchForm {
  readonly panel = vscode.window.createWebviewPanel(
    "sidebench.launch",
    "New Run",
    vscode.ViewColumn.Active,
  );
  private readonly choices = new Query(() => this.readChoices());
  private isClosed = false;

  constructor(
    private readonly parts: Parts,
    private readonly root: string,
  ) {
    const { link } = parts.model;
    const subscriptions = vscode.Disposable.from(
      serveWebview(this.panel, parts.unsent, root, (request) => this.serve(request)),
      this.choices.onDidChange(() => this.sendState()),
      link.onDidChange(() => this.choices.refresh()),
      link.onEvent(({ type }) => {
        const matters = ["reset", "definitions::updated", "runs::abilities::updated"];
        if (matters.includes(type)) this.choices.refresh();
      }),
      this.panel.webview.onDidReceiveMessage((message: FromWebview) => {
        if (message.type === "ready") this.sendState();
        else if (message.type === "agent") void parts.state.update(LAST_AGENT, message.name);
        else return;
        this.choices.refresh();
      }),
    );
    this.panel.onDidDispose(() => {
      this.isClosed = true;
      subscriptions.dispose();
    });
    loadPage(this.panel.webview, parts.extension);
  }

  private async readChoices() {
    const { root } = this;
    const { client } = this.parts.model;
    const agents = (await client.call("runs::agents", { root })).agents.filter(isUsable);
    const agent = chooseAgent(agents, this.parts.state.get(LAST_AGENT, ""));
    const known = agent && (await client.call("runs::abilities", { root, agent: agent.name }));
    return { agents, agent, abilities: known?.abilities ?? null };
  }

  private sendState(): void {
    const { value, error } = this.choices;
    const state = {
      agents: value?.agents.map(({ name }) => name),
      agent: value?.agent?.name,
      abilities: value?.abilities ?? null,
      warning: error,
    };
    void this.panel.webview.postMessage({ type: "launch", state } satisfies ToWebview);
  }

  private async serve(request: Request): Promise<unknown> {
    const { root } = this;
    const { model, mutationContext } = this.parts;
    switch (request.type) {
      case "find":
        return findPaths(model.client, root, request.query);
      case "probe":
        return mutateInPlace(mutationContext, probe, { root, agent: request.agent });
      case "launch":
        return this.launch(request.agent, request.draft);
      default:
        return null;
    }
  }

  private async launch(name: string, draft: Draft): Promise<void> {
    const { root } = this;
    const { model, mutationContext, unsent, transcripts } = this.parts;
    const agent = this.choices.value?.agents.find((agent) => agent.name === name);
    if (!agent) throw new Error(`${name} cannot start`);
    const what = { kind: "agent", name, source: agent.source } as const;
    const known = model.runs.value?.runs.map(({ id }) => id) ?? [];
    const run = await mutateInPlace(mutationContext, launch, { root, what, draft, known });
    if (!run) return;
    unsent.edit(root, { sent: draft });
    transcripts.show(run.id);
    if (!this.isClosed) this.panel.dispose();
  }
}

/** Opens one form for each workspace. */
export class LaunchForms {
  private readonly open = new Map<string, LaunchForm>();

  constructor(private readonly parts: Parts) {}

  show(root: string): void {
    const shown = this.open.get(root);
    if (shown) return shown.panel.reveal();
    const form = new LaunchForm(this.parts, root);
    this.open.set(root, form);
    form.panel.onDidDispose(() => this.open.delete(root));
  }
}
