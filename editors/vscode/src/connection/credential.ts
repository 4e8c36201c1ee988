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

export interface CredentialSource<Credential> {
  /** Ask before each request: any window may have connected again. */
  current(): Credential | undefined;
  onDidChange(listener: () => void): { dispose(): void };
}
