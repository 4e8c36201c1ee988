// Reports to the companion's intake as an editor or a browser would.
import { readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Bench } from "../../client/test/harness/bench";

export const VS_CODE = { bundleId: "com.microsoft.VSCode", name: "VS Code" };

interface Details {
  event?: string;
  at?: number;
  root?: string;
  app?: typeof VS_CODE;
}

export class FakeCompanion {
  private readonly session = crypto.randomUUID();
  private seq = 0;

  constructor(
    private readonly bench: Bench,
    private readonly token: string,
  ) {}

  static async pair(
    bench: Bench,
    kind: "editor" | "browser",
    name: string,
  ): Promise<FakeCompanion> {
    return new FakeCompanion(
      bench,
      (await bench.client.call("companion::pair", { kind, name })).token,
    );
  }

  /** Takes VS Code's hand-over file, as the extension does. */
  static claim(bench: Bench): FakeCompanion {
    const staged = join(bench.home, "handover", "code.json");
    const claimed = `${staged}.claimed`;
    renameSync(staged, claimed);
    const { companion } = JSON.parse(readFileSync(claimed, "utf8"));
    rmSync(claimed);
    return new FakeCompanion(bench, companion.token);
  }

  /** Reports activity in a file. Resolves to whether it was stored. */
  file(path: string, { event, at = Date.now(), root, app = VS_CODE }: Details = {}) {
    const workspaceRoot = root ?? this.bench.root;
    const place = { workspaceRoot, filePath: join(workspaceRoot, path) };
    return this.send({ source: "editor", app, ...place, event, editorSession: this.session }, at);
  }

  page(origin: string, path: string, at = Date.now()) {
    const fields = { origin, path, incognito: false, browserSession: this.session };
    return this.send({ source: "browser", ...fields }, at);
  }

  private async send(fields: object, observedAtMs: number): Promise<boolean> {
    const response = await fetch(new URL("/companion/observation", this.bench.companionUrl), {
      method: "POST",
      headers: { "x-companion-token": this.token },
      body: JSON.stringify({ ...fields, seq: ++this.seq, observedAtMs }),
    });
    if (!response.ok) throw new Error(await response.text());
    return response.status === 201;
  }
}
