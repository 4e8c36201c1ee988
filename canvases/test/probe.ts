// Starts a daemon with the probe extension open, for the tests of the SDK.
import type { SessionEvent } from "@github/copilot-sdk";
import type { OperationId, RequestOf } from "../../client/src";
import { Bench } from "../../client/test/harness/bench";
import { installCanvas, openCanvas, type Input } from "../../client/test/harness/canvases";

interface Received {
  open: unknown[];
  close: unknown[];
  events: SessionEvent[];
  idles: SessionEvent[];
}

export async function startProbe(input?: Input) {
  const bench = await Bench.start();
  const probe = await openCanvas(bench, installCanvas(bench, "test/fixtures/probe"), input);
  return { bench, probe, received: () => probe.invoke("received") as Promise<Received> };
}

export async function logOf(bench: Bench, extension_id: string, source: string) {
  const { entries } = await bench.api.call("canvas::logs", { extension_id });
  return entries.filter((entry) => entry.source === source);
}

/** The error of a call with its HTTP status, which the client does not keep. */
export async function refusal<Id extends OperationId>(
  bench: Bench,
  id: Id,
  request: RequestOf<Id>,
) {
  const response = await fetch(new URL(`/api/v1/${id.replaceAll("::", "/")}`, bench.url), {
    method: "POST",
    headers: { authorization: `Bearer ${bench.token}`, "content-type": "application/json" },
    body: JSON.stringify(request),
  });
  const { error } = (await response.json()) as { error?: Record<string, string> };
  return { status: response.status, ...error };
}
