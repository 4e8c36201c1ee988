// Keeps one half's credential for one daemon: the token as a secret, the rest as extension state.
import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import type { CredentialSource } from "./credential";

type Storage = Pick<vscode.ExtensionContext, "secrets" | "globalState">;

export class CredentialStore<Endpoint extends { port: number }> {
  private token: string | undefined;
  private announced: Endpoint | undefined;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly subscription: vscode.Disposable;

  /** A read-only view of this credential, with no way to the other half's secret. */
  readonly source: CredentialSource<Endpoint & { token: string }> = {
    current: () => {
      const { endpoint, token } = this;
      return endpoint && token ? { ...endpoint, token } : undefined;
    },
    onDidChange: (listener) => this.changed.event(listener),
  };

  constructor(
    private readonly storage: Storage,
    private readonly key: string,
  ) {
    this.subscription = storage.secrets.onDidChange(async (change) => {
      if (change.key === key) this.use(await storage.secrets.get(key));
    });
  }

  /**
   * The endpoint is not cached, because another window's write to extension state raises no event.
   */
  get endpoint(): Endpoint | undefined {
    return this.storage.globalState.get<Endpoint>(this.key);
  }

  async load(): Promise<void> {
    // The secret is read only after pairing, because reading one can make the system ask to unlock
    // its keyring.
    if (this.endpoint) this.use(await this.storage.secrets.get(this.key));
  }

  /** Stores a credential. Without `token`, the stored token is kept. */
  async store(endpoint: Endpoint, token?: string): Promise<void> {
    // The secret is stored last, because its change event makes other windows read both parts.
    await this.storage.globalState.update(this.key, endpoint);
    if (token !== undefined) await this.storage.secrets.store(this.key, token);
    this.use(token ?? (await this.storage.secrets.get(this.key)));
  }

  dispose(): void {
    this.subscription.dispose();
    this.changed.dispose();
  }

  private use(token: string | undefined): void {
    this.token = token;
    const current = this.source.current();
    if (isDeepStrictEqual(current, this.announced)) return;
    this.announced = current;
    this.changed.fire();
  }
}
