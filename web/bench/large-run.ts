// The scenes of a run that changes very many files.
import type { Bench, Files } from "../../client/test/harness/bench";
import type { Ui } from "../e2e/browser";
import type { Meter } from "./meter";

const FOLDERS = 100;
const TEXT = Array.from({ length: 20 }, (_, line) => `const line${line} = ${line};\n`).join("");

export function manyFiles(count: number): Files {
  const files: Files = { "notes.txt": "The run leaves this file alone.\n" };
  for (let file = 0; file < count; file++) {
    files[`src/part${file % FOLDERS}/file${file}.js`] = `// File ${file}\n${TEXT}`;
  }
  return files;
}

export async function changeThemAll(bench: Bench, ui: Ui, meter: Meter): Promise<void> {
  await ui.open("notes.txt");
  await meter.quiet();
  await meter.measure("The run at work, with the tree and another file shown", () =>
    bench.exec("sed", "find src -type f -exec sed -i 's/line10 =/tenth =/' {} +"),
  );
}

// CSS selectors are used because Playwright finds a role on the page's main thread, and slowly.
export async function lookAtTheRun({ page }: Ui, meter: Meter): Promise<void> {
  const press = (key: string) => page.keyboard.press(key);
  const button = (text: string) => page.locator("button", { hasText: text }).last();
  const next = page.locator("[aria-label='Next files']").last();

  await meter.measure("The list of runs, and the run", async () => {
    await press("Alt+l");
    await page.locator(".rows .row", { hasText: "sed" }).first().click();
    await page.locator(".transcript").waitFor();
  });
  await meter.measure("Its review", async () => {
    await page.locator(".pane-header button", { hasText: "Review" }).click();
    await page.locator(".review-hunk").first().waitFor();
  });
  await meter.measure("Keeping 10 hunks", async () => {
    for (let hunk = 0; hunk < 10; hunk++) await press("k");
  });
  await meter.measure("Six more pages of the review", async () => {
    for (let click = 0; click < 6; click++) await next.click();
  });
  await meter.measure("The preview of its undo", async () => {
    await button("Undo the rest").click();
    await page.locator(".dialog section").first().waitFor();
  });
  await meter.measure("Six more pages of the preview", async () => {
    for (let click = 0; click < 6; click++) await next.click();
  });
  await press("Escape");
  await meter.measure("The dialog that commits it", async () => {
    await button("Commit this run").click();
    await page.locator(".dialog section").first().waitFor();
  });
  await press("Escape");
  await press("Alt+w");
  await meter.quiet();
  await meter.measure("The timeline, and its row", async () => {
    await press("Alt+t");
    await page.locator(".rows .row").first().click();
  });
  await meter.measure("Recent changes", () => press("ControlOrMeta+Shift+h"));
  await meter.measure("The git panel", async () => {
    await press("ControlOrMeta+Shift+g");
    await page.locator(".work-by-author").waitFor();
  });
  await meter.measure("Three pages of its files by author", async () => {
    await button("more files").click();
    for (let click = 0; click < 2; click++) await next.click();
  });
  await meter.measure("The tree, with a folder open", async () => {
    await press("ControlOrMeta+Shift+e");
    await page.locator(".row[title=src]").click();
  });
}

export async function changeThemAgain(bench: Bench, { page }: Ui, meter: Meter): Promise<void> {
  await meter.measure("A second run at work, with its review and the git panel shown", async () => {
    const run = bench.exec("again", "find src -type f -exec sed -i 's/line3 =/third =/' {} +");
    await page.keyboard.press("Alt+l");
    await page.locator(".rows .row", { hasText: "again" }).click();
    await page.locator(".pane-header button", { hasText: /^Review/ }).click();
    await page.keyboard.press("ControlOrMeta+Shift+g");
    await run;
  });
}
