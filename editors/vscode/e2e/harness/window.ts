// What a person does and sees in one VS Code window.
import { basename } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect, vi } from "vitest";

const ACTIVATION_MS = 120_000;
const ATTEMPT_MS = 5000;

export class Window {
  constructor(readonly page: Page) {}

  /** Resolves once the extension has started. */
  async visit(url: string): Promise<this> {
    await this.page.goto(url, { timeout: ACTIVATION_MS });
    await this.statusItem.waitFor({ timeout: ACTIVATION_MS });
    return this;
  }

  get statusItem(): Locator {
    return this.page.locator('[id="sidebench.sidebench.companion"]');
  }

  statusIs(label: string) {
    return expect
      .poll(async () => (await this.statusItem.innerText()).trim())
      .toBe(`Sidebench: ${label}`);
  }

  notifies(text: string) {
    return this.page.locator(".notifications-toasts").getByText(text).waitFor();
  }

  /** Waits for the text in the output panel, which `Sidebench: Show Output` opens. */
  outputShows(text: string) {
    const lines = this.page.locator(".part.panel .view-lines");
    // The editor draws spaces as non-breaking ones, and wraps long lines.
    const bare = (spaced: string) => spaced.replace(/\s/g, "");
    return expect
      .poll(async () => bare((await lines.allInnerTexts()).join()))
      .toContain(bare(text));
  }

  /** Chooses the row with this label from the list that is open. */
  pick(label: string) {
    const rows = this.page.locator(".quick-input-list .monaco-list-row");
    return rows.getByText(label, { exact: true }).first().click();
  }

  command(title: string) {
    return this.search(`>${title}`, title);
  }

  /** The list holds only what was there when it opened, so it is opened until the row is. */
  private async search(query: string, label: string) {
    const box = this.page.locator(".quick-input-box input");
    const row = this.page.locator(".quick-input-list").getByText(label, { exact: true }).first();
    await vi.waitFor(
      async () => {
        if (await box.isVisible()) await box.press("Escape");
        await this.page.keyboard.press("F1");
        await box.fill(query, { timeout: ATTEMPT_MS });
        await row.waitFor({ timeout: ATTEMPT_MS });
      },
      { timeout: ACTIVATION_MS },
    );
    await this.pick(label);
  }

  /** Opens a file by its absolute path, and waits until typing would go into it. */
  async open(path: string) {
    await this.search(path, basename(path));
    await this.page.locator(`.monaco-editor.focused[data-uri$="${path}"]`).waitFor();
  }

  /** Types at the end of the active editor, and saves. */
  async appendAndSave(text: string) {
    await this.page.keyboard.press("ControlOrMeta+End");
    await this.page.keyboard.type(text);
    const dirty = this.page.locator(".tab.active.dirty");
    await dirty.waitFor();
    await this.page.keyboard.press("ControlOrMeta+s");
    await dirty.waitFor({ state: "detached" });
  }

  async chooseAction(label: string) {
    await this.statusItem.click();
    await this.pick(label);
  }
}
