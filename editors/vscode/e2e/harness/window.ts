// What a user does and sees in one VS Code window.
import { basename } from "node:path";
import type { Locator, Page } from "playwright-core";
import { expect, vi } from "vitest";
import { CLEAR_NOTIFICATIONS_KEY } from "./code-server";

const ACTIVATION_MS = 120_000;
const ATTEMPT_MS = 5000;

export function textOf(locator: Locator) {
  return expect.poll(async () =>
    (await locator.allInnerTexts()).join(" ").replace(/\s+/g, " ").trim(),
  );
}

export class Window {
  constructor(readonly page: Page) {}

  /** Resolves once the extension has started. */
  async visit(url: string): Promise<this> {
    await this.page.goto(url, { timeout: ACTIVATION_MS });
    await this.statusItem.waitFor({ timeout: ACTIVATION_MS });
    return this;
  }

  get statusItem(): Locator {
    const ids = ["companion", "embedded"].map((id) => `[id="sidebench.sidebench.${id}"]`);
    return this.page.locator(ids.join());
  }

  statusIs(label: string) {
    return expect
      .poll(async () => (await this.statusItem.innerText()).trim())
      .toBe(`Sidebench: ${label}`);
  }

  notifies(text: string) {
    return this.page.locator(".notifications-toasts").getByText(text).waitFor();
  }

  /** Uses a key, because the command palette is slow to open. */
  clearNotifications() {
    const toastsLeft = async () => {
      await this.page.keyboard.press(CLEAR_NOTIFICATIONS_KEY);
      return this.page.locator(".notification-toast").count();
    };
    return expect.poll(toastsLeft).toBe(0);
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

  /** Reopens the list until it has the row, because it shows only what existed when it opened. */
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

  get counts(): Locator {
    return this.page.locator('[id="sidebench.sidebench.counts"]');
  }

  /** The view with this title, in the side bar that is open. */
  view(title: string): Locator {
    const header = this.page.locator(`.pane-header[aria-label^="${title} "]`);
    return this.page.locator(".part.sidebar .pane").filter({ has: header });
  }

  row(view: string, text: string | RegExp): Locator {
    return this.view(view).locator(".monaco-list-row").filter({ hasText: text }).first();
  }

  /** Clicks one of the icons that a row or a view shows under the pointer. */
  async act(on: Locator, action: string) {
    const click = async () => {
      await on.hover({ timeout: ATTEMPT_MS });
      await on.getByRole("button", { name: action }).first().click({ timeout: ATTEMPT_MS });
    };
    // The row is drawn anew whenever its record changes.
    await (action.endsWith("…") ? this.untilAsked(click) : vi.waitFor(click, { timeout: 30_000 }));
  }

  /**
   * Repeats a click until its prompt opens, since VS Code drops a click on a row that it is
   * redrawing.
   */
  async untilAsked(click: () => Promise<void>) {
    const prompt = this.page.locator(".monaco-dialog-box, .quick-input-widget:visible").first();
    await vi.waitFor(
      async () => {
        if (!(await prompt.isVisible())) await click();
        await prompt.waitFor({ timeout: ATTEMPT_MS });
      },
      { timeout: ACTIVATION_MS },
    );
  }

  /** The entries of a row's menu. With `choice`, that one is then chosen. */
  async menu(row: Locator, choice?: string): Promise<string[]> {
    await row.click({ button: "right" });
    const entries = this.page.locator(".monaco-menu .action-item:not(.disabled) .action-label");
    await entries.first().waitFor();
    const labels = await entries.allInnerTexts();
    if (choice) await entries.getByText(choice, { exact: true }).hover();
    await this.page.keyboard.press(choice ? "Enter" : "Escape");
    return labels;
  }

  get dialog(): Locator {
    return this.page.locator(".monaco-dialog-box");
  }

  confirm(button: string) {
    return this.dialog.getByRole("button", { name: button, exact: true }).click();
  }

  /** Answers the input box that asks this. */
  async answer(question: string, text: string) {
    await this.page.locator(".quick-input-message").getByText(question).waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async followOffer(notification: string, button: string) {
    const toast = this.page.locator(".notification-toast").filter({ hasText: notification });
    await toast.getByRole("button", { name: button, exact: true }).click();
  }

  /** The transcript that is in front. */
  get transcript() {
    return this.page.locator("iframe.webview:visible").contentFrame().frameLocator("#active-frame");
  }

  async chooseAction(label: string) {
    await this.statusItem.click();
    await this.pick(label);
  }
}
