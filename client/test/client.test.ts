// How the client forms requests and reads failures.
import { expect, test, vi } from "vitest";
import { backoffMs, Client } from "../src";

function clientWith(answer: () => Promise<Response>) {
  const fetch = vi.fn<typeof globalThis.fetch>(answer);
  return { fetch, client: new Client({ url: "http://127.0.0.1:1", token: () => "secret", fetch }) };
}

test("a workspace call goes to the operation's route, with the token and the root", async () => {
  const { fetch, client } = clientWith(async () => Response.json({}));
  await client.workspace("/project").call("editor::git::undo-commit", { expected_sha: "abc" });
  const request = new Request(...fetch.mock.calls[0]);
  expect(request.url).toBe("http://127.0.0.1:1/api/v1/editor/git/undo-commit");
  expect(request.headers.get("authorization")).toBe("Bearer secret");
  expect(await request.json()).toEqual({ expected_sha: "abc", root: "/project" });
});

const refusal = { code: "deleted", message: "It is gone." };
const refuse = (fields: object) => async () =>
  Response.json({ error: { ...refusal, hint: "Create it.", ...fields } }, { status: 409 });

test.each([
  ["a refusal", refuse({}), { ...refusal, advice: "Create it." }],
  ["a refusal with advice", refuse({ advice: "Save it." }), { advice: "Save it." }],
  ["a refusal with empty advice", refuse({ advice: "" }), { advice: undefined }],
  ["a proxy's page", async () => new Response("<h1>", { status: 502 }), { code: "bad_response" }],
  ["no answer", () => Promise.reject(new TypeError("fetch failed")), { code: "unreachable" }],
])("%s becomes an error with a code", async (_, answer, expected) => {
  await expect(clientWith(answer).client.call("daemon::status", {})).rejects.toMatchObject(
    expected,
  );
});

test("backoff grows, and stops at five seconds", () => {
  expect(backoffMs(1)).toBeLessThan(backoffMs(2));
  expect(backoffMs(2_000)).toBeGreaterThan(backoffMs(4));
  expect(backoffMs(2_000)).toBeLessThanOrEqual(5_000);
});
