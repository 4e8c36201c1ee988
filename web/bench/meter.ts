// Measures what a page does during one scene, and prints all scenes as a Markdown table.
import { setTimeout as sleep } from "node:timers/promises";
import type { Page, Request } from "playwright-core";

export interface Figures {
  scene: string;
  longestTaskMs: number;
  busyMs: number;
  elements: number;
  /** The operation of each request. */
  requests: string[];
  slowest: { operation: string; ms: number };
}

/** Longer than any pause between the page's refetches. */
const QUIET_MS = 1_200;

export class Meter {
  private readonly pending = new Map<Request, number>();
  private requests: string[] = [];
  private slowest = { operation: "", ms: 0 };
  private lastActive = 0;

  constructor(
    private readonly page: Page,
    private readonly table: Figures[],
  ) {
    page.on("request", (request) => this.onRequest(request));
    page.on("requestfinished", (request) => this.onEnd(request));
    page.on("requestfailed", (request) => this.onEnd(request));
    page.on("framenavigated", () => this.pending.clear());
  }

  /** Measures from the start of `act` until the page has stopped asking the daemon. */
  async measure(scene: string, act: () => Promise<unknown>): Promise<void> {
    const devtools = await this.page.context().newCDPSession(this.page);
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    const tasks = await this.page.evaluateHandle(observeLongTasks);
    this.requests = [];
    this.slowest = { operation: "", ms: 0 };

    await act();
    await this.quiet();

    const { metrics } = await devtools.send("Performance.getMetrics");
    await devtools.detach();
    this.table.push({
      scene,
      longestTaskMs: await tasks.evaluate(({ longest }) => longest),
      busyMs: 1_000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? 0),
      elements: await this.page.evaluate(() => document.querySelectorAll("*").length),
      requests: this.requests,
      slowest: this.slowest,
    });
  }

  async quiet(): Promise<void> {
    this.lastActive = performance.now();
    while (this.pending.size > 0 || performance.now() - this.lastActive < QUIET_MS) {
      await sleep(100);
    }
  }

  private onRequest(request: Request): void {
    if (request.method() !== "POST") return;
    this.pending.set(request, performance.now());
    this.requests.push(operationOf(request));
  }

  private onEnd(request: Request): void {
    const start = this.pending.get(request);
    if (start === undefined) return;
    this.pending.delete(request);
    this.lastActive = performance.now();
    const ms = this.lastActive - start;
    if (ms > this.slowest.ms) this.slowest = { operation: operationOf(request), ms };
  }
}

function operationOf(request: Request): string {
  return new URL(request.url()).pathname.replace("/api/v1/", "").replaceAll("/", "::");
}

/** Runs in the page. Chromium reports only the tasks of 50 ms or more. */
function observeLongTasks() {
  const tasks = { longest: 0 };
  const observer = new PerformanceObserver((list) => {
    for (const { duration } of list.getEntries()) tasks.longest = Math.max(tasks.longest, duration);
  });
  observer.observe({ type: "longtask" });
  return tasks;
}

function whole(value: number): string {
  return Math.round(value).toLocaleString("en");
}

export function markdownOf(table: Figures[]): string {
  const lines = [
    "| Scene | Longest task | Main thread's CPU | Elements | Requests | For blame | Slowest answer |",
    "|---|--:|--:|--:|--:|--:|---|",
  ];
  for (const { scene, longestTaskMs, busyMs, elements, requests, slowest } of table) {
    const cells = [
      scene,
      longestTaskMs > 0 ? `${whole(longestTaskMs)} ms` : "< 50 ms",
      `${whole(busyMs)} ms`,
      whole(elements),
      whole(requests.length),
      whole(requests.filter((operation) => operation === "journal::blame").length),
      slowest.operation && `\`${slowest.operation}\`, ${whole(slowest.ms)} ms`,
    ];
    lines.push(`| ${cells.join(" | ")} |`);
  }
  return `${lines.join("\n")}\n`;
}
