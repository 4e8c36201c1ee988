// A daemon, a code-server and a browser that last for a whole test file, since each is slow to
// start.
import { join } from "node:path";
import { chromium, type Browser, type BrowserContext } from "playwright-core";
import { afterAll } from "vitest";
import { Bench, daemonBinary, type AtEnd, type Files } from "../../../../client/test/harness/bench";
import { chromiumOptions } from "../../../../client/test/harness/chromium";
import { CodeServer } from "./code-server";
import { Window } from "./window";

const cleanUps: Parameters<AtEnd>[0][] = [];
export const atEnd: AtEnd = (cleanUp) => void cleanUps.unshift(cleanUp);
afterAll(async () => {
  for (const cleanUp of cleanUps) await cleanUp();
});

export class VsCodeFixture {
  private profile: BrowserContext | undefined;

  private constructor(
    readonly bench: Bench,
    readonly server: CodeServer,
    private readonly browser: Browser,
  ) {}

  /** The extension is not installed yet, and code-server starts with the first window. */
  static async start(
    files: Files,
    options: { git?: boolean; folder?: string } = {},
  ): Promise<VsCodeFixture> {
    const bench = await Bench.start(files, { ...options, atEnd });
    const browser = await chromium.launch(chromiumOptions());
    atEnd(() => browser.close());
    bench.program("sidebench", `exec '${daemonBinary()}' "$@"`);
    return new VsCodeFixture(bench, new CodeServer(bench), browser);
  }

  async openWindow(folder = this.bench.root): Promise<Window> {
    if (!this.server.url) await this.server.start(atEnd);
    return this.visit(`${this.server.url}/?folder=${encodeURIComponent(folder)}`);
  }

  async visit(url: string): Promise<Window> {
    this.profile ??= await this.browser.newContext({ viewport: { width: 1200, height: 720 } });
    this.profile.setDefaultTimeout(60_000);
    return new Window(await this.profile.newPage()).visit(url);
  }

  /** Saves a picture of each window, if SIDEBENCH_SCREENSHOTS names a folder for them. */
  async screenshot(name: string): Promise<void> {
    const folder = process.env.SIDEBENCH_SCREENSHOTS;
    if (!folder) return;
    for (const [index, page] of this.profile?.pages().entries() ?? []) {
      await page.screenshot({ path: join(folder, `${name.replace(/\W+/g, "-")}-${index}.png`) });
    }
  }

  /** Closes every window, and forgets the secrets, which code-server keeps in the browser. */
  async forgetProfile(): Promise<void> {
    await this.profile?.close();
    this.profile = undefined;
  }
}
