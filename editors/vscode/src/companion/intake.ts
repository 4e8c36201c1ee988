// Makes the two requests of the daemon's companion intake, and says what each answer means.
import { Agent, request, type IncomingMessage } from "node:http";
import { text } from "node:stream/consumers";
import * as z from "zod/mini";
import type { CompanionCredential } from "../connection/credential";
import type { Observation } from "./observation";
import type { CompanionState } from "./state";

export type Answer = CompanionState | { kind: "throttled"; waitMs: number };

const TIMEOUT_MS = 10_000;
const LONGEST_WAIT_S = 300;
/**
 * A private HTTP agent. The environment or another extension may point the global one at a proxy,
 * though VS Code's patched `http` sends 127.0.0.1 past it.
 */
const direct = new Agent();
const Body = z.partial(z.object({ ok: z.boolean(), reason: z.string(), error: z.string() }));

/** Posts the observation. Without one, it only asks whether the daemon is there. */
export async function askIntake(
  credential: CompanionCredential,
  observation?: Observation,
): Promise<Answer> {
  const down: Answer = { kind: "daemon-down", port: credential.port };
  const reply = await exchange(credential, observation).catch(() => undefined);
  if (!reply) return down;
  const { status, body, retryAfter } = reply;
  if (status === 401) return { kind: "unpaired" };
  if (status === 429) return { kind: "throttled", waitMs: secondsToWait(retryAfter) * 1000 };
  if (!observation) return body.ok ? { kind: "connected" } : down;
  if (status === 201) return { kind: "recording" };
  if (status !== 202) return { kind: "rejected", status, error: oneLine(body.error ?? "") };
  return body.reason
    ? { kind: "not-capturing", reason: oneLine(body.reason) }
    : { kind: "dropped", appId: credential.appId };
}

async function exchange({ port, token }: CompanionCredential, observation?: Observation) {
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    const options = {
      host: "127.0.0.1",
      port,
      agent: direct,
      method: observation ? "POST" : "GET",
      path: observation ? "/companion/observation" : "/companion/health",
      headers: { "x-companion-token": token, "content-type": "application/json" },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    };
    request(options, resolve)
      .on("error", reject)
      .end(observation && JSON.stringify(observation));
  });
  return {
    status: response.statusCode ?? 0,
    retryAfter: response.headers["retry-after"],
    body: parseBody(await text(response)),
  };
}

function parseBody(json: string): z.infer<typeof Body> {
  try {
    return Body.parse(JSON.parse(json));
  } catch {
    return {};
  }
}

function secondsToWait(retryAfter: string | undefined): number {
  return Math.min(Math.max(Number(retryAfter) || 0, 1), LONGEST_WAIT_S);
}

/** Flattens untrusted text to one line, so that it cannot forge lines in the log. */
function oneLine(outside: string): string {
  return outside.replace(/\p{Cc}+/gu, " ").slice(0, 200);
}
