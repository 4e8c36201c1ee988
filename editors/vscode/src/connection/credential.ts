// What one half of the extension may know of its own credential.

export interface CompanionCredential {
  port: number;
  token: string;
  appId: string;
}

export interface ClientCredential {
  port: number;
  token: string;
  scopes: string[];
}

/** The embedded editor's credential, which lasts as long as that editor runs. */
export type EmbeddedCredential = ({ port: number } | { socket: string }) & {
  token: string;
  scopes: string[];
  /** The one workspace that it may read, as the daemon names it. */
  root: string;
  /** The same folder on the editor's machine. */
  folder: string;
};

export interface CredentialSource<Credential> {
  /** Call this before each request, because any window may have connected again. */
  current(): Credential | undefined;
  onDidChange(listener: () => void): { dispose(): void };
}
