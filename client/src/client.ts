// Calls the daemon's operations over HTTP.
import { DaemonError } from "./errors";
import type {
  OperationId,
  ReplyOf,
  RequestOf,
  WorkspaceOperationId,
  WorkspaceRequestOf,
} from "./wire";

export interface ClientOptions {
  /** The daemon's origin, such as `http://127.0.0.1:19380`. */
  url: string;
  /** Called before each request, so that a new token takes effect at once. */
  token: () => string | null;
  fetch?: typeof fetch;
}

interface Sending {
  body?: unknown;
  signal?: AbortSignal;
}

export class Client {
  constructor(private readonly options: ClientOptions) {}

  call<Id extends OperationId>(
    id: Id,
    request: RequestOf<Id>,
    signal?: AbortSignal,
  ): Promise<ReplyOf<Id>> {
    return this.post(`/api/v1/${id.replaceAll("::", "/")}`, request, signal);
  }

  workspace(root: string): WorkspaceClient {
    return new WorkspaceClient(this, root);
  }

  /** Trades a one-time code for a token. */
  async logIn(code: string): Promise<string> {
    return (await this.post<{ token: string }>("/login", { code })).token;
  }

  /** Sends an authenticated request, and returns the response only if it is a success. */
  async send(path: string, { body, signal }: Sending): Promise<Response> {
    const { url, token, fetch: send = fetch } = this.options;
    const headers = new Headers();
    const bearer = token();
    if (bearer !== null) headers.set("authorization", `Bearer ${bearer}`);
    const init: RequestInit = { headers, signal };
    if (body !== undefined) {
      headers.set("content-type", "application/json");
      init.method = "POST";
      init.body = JSON.stringify(body);
    }
    const response = await send(new URL(path, url), init).catch(failure(signal));
    if (!response.ok) throw await DaemonError.from(response);
    return response;
  }

  private async post<Reply>(path: string, body: unknown, signal?: AbortSignal): Promise<Reply> {
    const response = await this.send(path, { body, signal });
    return (await response.json().catch(failure(signal))) as Reply;
  }
}

/** A client that names one workspace in every request. */
export class WorkspaceClient {
  constructor(
    readonly client: Client,
    readonly root: string,
  ) {}

  call<Id extends WorkspaceOperationId>(
    id: Id,
    request: WorkspaceRequestOf<Id>,
    signal?: AbortSignal,
  ): Promise<ReplyOf<Id>> {
    return this.client.call(id, { ...request, root: this.root } as RequestOf<Id>, signal);
  }
}

function failure(signal: AbortSignal | undefined) {
  return (cause: unknown): never => {
    throw signal?.aborted ? cause : DaemonError.unreachable(cause);
  };
}
