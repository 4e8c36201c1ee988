// A real Chromium on the real page. Any console error, CSP violation or request to another origin
// fails the test that caused it.
import { join } from "node:path";
import {
  chromium,
  type Browser,
  type BrowserContext,
  type BrowserContextOptions,
  type Locator,
  type Page,
} from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { Bench, type Files } from "../../client/test/harness/bench";
import { chromiumOptions } from "../../client/test/harness/chromium";

let browser: Browser;

beforeAll(async () => {
  browser = await chromium.launch(chromiumOptions());
});
afterAll(() => browser?.close());

/** Chromium logs every 4xx answer as an error, and the page expects some of those. */
const REFUSAL = /^Failed to load resource: the server responded with a status of 4/;
export const DAEMON_DOWN = /^Failed to load resource: net::ERR_/;

interface Options {
  git?: boolean;
  /** Console errors, and addresses of other origins, that this test brings about. */
  expected?: RegExp;
}

/** A browser profile with no token yet. */
export async function newProfile(
  bench: Bench,
  expected?: RegExp,
  options?: BrowserContextOptions,
): Promise<BrowserContext> {
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(15_000);
  const faults: string[] = [];
  context.on("weberror", (error) => faults.push(String(error.error())));
  context.on("console", (message) => {
    const text = message.text();
    const { url } = message.location();
    const refusal = REFUSAL.test(text) && /\/(api\/|login)/.test(url);
    if (message.type() === "error" && !refusal && !expected?.test(text)) {
      faults.push(`${text} ${url}`);
    }
  });
  context.on("request", (request) => {
    const url = request.url();
    if (!url.startsWith(`${bench.url}/`) && !expected?.test(url)) faults.push(`requested ${url}`);
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return context;
}

export async function signInLink(bench: Bench): Promise<string> {
  const { code } = await bench.client.call("tokens::create-code", {});
  return `${bench.url}/?root=${encodeURIComponent(bench.root)}#code=${code}`;
}

/** A daemon with these files, and a signed-in page on it. */
export async function start(files: Files, { git = false, expected }: Options = {}) {
  const bench = await Bench.start(files, { git });
  const page = await (await newProfile(bench, expected)).newPage();
  return { bench, page, ui: await new Ui(page).visit(await signInLink(bench)) };
}

export async function textOf(locator: Locator): Promise<string> {
  return (await locator.allTextContents()).join("\n");
}

export function shows(locator: Locator, text: string) {
  return expect.poll(() => textOf(locator)).toContain(text);
}

/** What a user does and sees in one browser tab. */
export class Ui {
  constructor(readonly page: Page) {}

  async visit(url: string): Promise<this> {
    await this.page.goto(url);
    await this.connectionIs("Connected");
    return this;
  }

  async anotherTab(): Promise<Ui> {
    return new Ui(await this.page.context().newPage()).visit(this.page.url());
  }

  get editor(): Locator {
    return this.page.getByRole("textbox", { name: /^Text of / });
  }

  get alert(): Locator {
    return this.page.getByRole("alert");
  }

  connectionIs(state: string) {
    return expect
      .poll(() => textOf(this.page.getByRole("status", { name: "Connection" })))
      .toBe(state);
  }

  textIs(text: string) {
    const lines = this.editor.locator(".cm-line");
    return expect.poll(() => textOf(lines)).toBe(text);
  }

  /** Each tab's accessible name, such as `a.txt, unsaved`. */
  tabsAre(...names: string[]) {
    const tabs = this.page.getByRole("tab");
    return expect
      .poll(() => tabs.evaluateAll((all) => all.map((tab) => tab.ariaLabel)))
      .toEqual(names);
  }

  click(name: string) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  async press(...keys: string[]) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Holds a key down, so that it repeats after `meanwhile`. */
  async hold(key: string, meanwhile: () => Promise<unknown>) {
    await this.page.keyboard.down(key);
    await meanwhile();
    for (let repeats = 0; repeats < 3; repeats++) await this.page.keyboard.down(key);
    await this.page.keyboard.up(key);
  }

  /** A double click whose second half comes after `meanwhile`, on whatever is there by then. */
  async slowDoubleClick(target: Locator, meanwhile: () => Promise<unknown>) {
    await target.click();
    await meanwhile();
    await this.page.mouse.down({ clickCount: 2 });
    await this.page.mouse.up({ clickCount: 2 });
  }

  async reload() {
    await this.page.reload();
    await this.connectionIs("Connected");
  }

  async palette(text: string) {
    await this.press("ControlOrMeta+p");
    await this.page.getByRole("combobox", { name: "File or command" }).fill(text);
    await this.press("Enter");
    await this.page.getByRole("dialog", { name: "Palette" }).waitFor({ state: "detached" });
  }

  async open(path: string) {
    await this.palette(path);
    await this.page.getByLabel(`Text of ${path}`).and(this.page.locator(":focus")).waitFor();
  }

  /** Types at the end of a line. */
  async append(line: number, text: string) {
    await this.editor.focus();
    await this.press("ControlOrMeta+Home", ...Array<string>(line - 1).fill("ArrowDown"), "End");
    await this.page.keyboard.type(text);
  }

  /** Saves a light and a dark picture, if SIDEBENCH_SCREENSHOTS names a folder for them. */
  async screenshot(name: string) {
    const folder = process.env.SIDEBENCH_SCREENSHOTS;
    if (!folder) return;
    await this.page.screenshot({ path: join(folder, `${name}.png`) });
    await this.page.emulateMedia({ colorScheme: "dark" });
    await this.page.screenshot({ path: join(folder, `${name}-dark.png`) });
    await this.page.emulateMedia({ colorScheme: "light" });
  }

  save() {
    return this.press("ControlOrMeta+s");
  }
}
