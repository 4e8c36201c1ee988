// The connection to the daemon: a client for the stored credential, and the state of its stream.
import { Client, EventStream, type DaemonEvent, type StreamState } from "@sidebench/client";
import * as vscode from "vscode";
import type {
  ClientCredential,
  CredentialSource,
  EmbeddedCredential,
} from "../../connection/credential";
import type { Folder } from "./places";
import { fetchOverSocket } from "./socket";

export type LinkState = "unpaired" | "connecting" | "live" | "reconnecting" | "down";

/** How long to keep showing old data while reconnecting. A daemon restart takes less. */
const RECONNECT_GRACE_MS = 6_000;

export class Link {
  state: LinkState = "unpaired";
  /** This client sends nothing while the editor is not paired. */
  readonly client = new Client({
    url: "http://127.0.0.1",
    token: () => this.credential.current()?.token ?? null,
    fetch: (url, init) => this.send(url, init),
  });
  private stream: EventStream | undefined;
  private downTimer: NodeJS.Timeout | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly events = new vscode.EventEmitter<DaemonEvent>();
  private readonly subscription: vscode.Disposable;
  readonly onDidChange = this.changed.event;
  readonly onEvent = this.events.event;

  constructor(
    private readonly credential: CredentialSource<ClientCredential | EmbeddedCredential>,
  ) {
    this.subscription = credential.onDidChange(() => this.connect());
  }

  /** Whether what was read from the daemon may be shown. */
  get isUp(): boolean {
    return this.state === "live" || this.state === "reconnecting";
  }

  /** In the embedded editor, the folder that it was started for. */
  get embeddedIn(): Folder | undefined {
    const credential = this.credential.current();
    if (!credential || !("root" in credential)) return undefined;
    return { path: credential.folder, realPath: credential.root };
  }

  /** The embedded editor's token can only read, but the daemon takes its saves and unsaved files. */
  get mayReportEdits(): boolean {
    return this.embeddedIn ? this.isUp : this.canUse("steer");
  }

  hasScope(scope: "steer" | "launch"): boolean {
    return this.credential.current()?.scopes.includes(scope) ?? false;
  }

  canUse(scope: "steer" | "launch"): boolean {
    return this.isUp && this.hasScope(scope);
  }

  connect(): void {
    this.stream?.close();
    this.stream = undefined;
    if (!this.credential.current()) return this.enter("unpaired");
    this.enter("connecting");
    this.stream = new EventStream(this.client, {
      onEvent: (event) => this.events.fire(event),
      onState: (state) => this.follow(state),
    });
  }

  retryNow(): void {
    this.stream?.retryNow();
  }

  dispose(): void {
    this.stream?.close();
    clearTimeout(this.downTimer);
    vscode.Disposable.from(this.subscription, this.changed, this.events).dispose();
  }

  private async send(address: string | URL | Request, init?: RequestInit): Promise<Response> {
    const credential = this.credential.current();
    if (!credential || !(address instanceof URL)) throw new Error("not connected");
    if ("socket" in credential) return fetchOverSocket(credential.socket, address, init);
    const url = new URL(address);
    url.port = String(credential.port);
    return fetch(url, { ...init, redirect: "error" });
  }

  private follow(state: StreamState): void {
    if (state === "unauthenticated") this.enter("unpaired");
    else if (state === "reconnecting" && this.state !== "live") this.enter("down");
    else this.enter(state);
  }

  private enter(state: LinkState): void {
    clearTimeout(this.downTimer);
    if (state === "reconnecting") {
      this.downTimer = setTimeout(() => this.enter("down"), RECONNECT_GRACE_MS);
    }
    this.state = state;
    this.changed.fire();
  }
}
