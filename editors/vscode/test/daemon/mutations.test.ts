// Each mutation against a real daemon, and against one that says 200 and does nothing.
import { join } from "node:path";
import { Client, EMPTY_DRAFT, type OperationId, type Run } from "@sidebench/client";
import { unsentPrompts } from "@sidebench/client/display/unsent";
import { describe, expect, test, vi } from "vitest";
import { Bench } from "../../../../client/test/harness/bench";
import { declareAgent } from "../../../../client/test/harness/scripted-agent";
import { apply } from "../../src/client/mutations/apply";
import { reopen, restoreStash, setDisposition } from "../../src/client/mutations/attention";
import { answerQuestion, sendPrompt } from "../../src/client/mutations/conversation";
import { rollBack, saveDefinition } from "../../src/client/mutations/definitions";
import { restore, restoreFiles, undo, type Undoing } from "../../src/client/mutations/journal";
import { launch, probe } from "../../src/client/mutations/launch";
import { mutate, type Mutation } from "../../src/client/mutations/mutate";
import { answer, cancel, resume, stopBackground } from "../../src/client/mutations/runs";
import { createSchedule, triggerSchedule } from "../../src/client/mutations/schedules";
import { ScriptedUi, type Answer } from "../scripted-ui";

const TEXT = "one\ntwo\nthree\nfour\nfive\nsix\n";
const ADDRESS = { kind: "playbook", name: "tidy", source: "home" } as const;
const playbook = (prompt: string) => `agent: puppet\nprompt: ${prompt}\n`;

async function start({ git = false, offersAll = false } = {}) {
  const bench = await Bench.start({ "a.txt": TEXT }, { git });
  const { api, client, root } = bench;
  const nextTurn = await declareAgent(bench, "puppet", undefined, undefined, { offersAll });
  await api.call("trust::grant", {});
  const get = (run_id: string) => client.call("runs::get", { run_id });
  const once = (id: string, status: Run["status"]) =>
    vi.waitUntil(async () => ((run) => run.status === status && run)(await get(id)), 15_000);

  async function running(prompt = "Work", executor = "local") {
    const { id } = await api.call("runs::launch", { agent: "puppet", prompt, executor });
    return { turn: await nextTurn(), run: await once(id, "running") };
  }
  async function failed() {
    const { turn, run } = await running();
    turn.crash("Out of cheese");
    await once(run.id, "failed");
    return (await api.call("attention::list", {})).items[0];
  }
  async function edited(text = TEXT.replace("two", "2")) {
    const { turn, run } = await running();
    turn.write("a.txt", text);
    turn.end();
    await once(run.id, "completed");
    const subject: Undoing = {
      root,
      verb: "Undo",
      title: "Undo",
      labels: [],
      unsaved: [],
      selection: { run_id: run.id },
    };
    return subject;
  }
  async function editedApart(files: Record<string, string>) {
    const { turn, run } = await running("Work", "worktree");
    for (const [path, text] of Object.entries(files)) {
      turn.write(join(run.work_root ?? "", path), text);
    }
    turn.end();
    return { run: await once(run.id, "completed"), unsaved: [] };
  }
  const save = (prompt: string) =>
    client.call("definitions::save", { kind: "playbook", name: "tidy", content: playbook(prompt) });

  /** `fake` is the reply to the mutation, which then never reaches the daemon. */
  async function act<Id extends OperationId, Subject>(
    mutation: Mutation<Id, Subject>,
    subject: Subject,
    answers: Answer[],
    { fake, token = bench.token }: { fake?: unknown; token?: string } = {},
  ) {
    const route = `/${mutation.operation.replace("::", "/")}`;
    const isFaked = (url: unknown, init?: RequestInit) =>
      fake && String(url).endsWith(route) && !JSON.parse(String(init?.body)).dry_run;
    const send: typeof fetch = async (url, init) =>
      isFaked(url, init) ? Response.json(fake) : fetch(url, init);
    const ui = new ScriptedUi([...answers]);
    const client = new Client({ url: bench.url, token: () => token, fetch: send });
    const reply = await mutate(
      { client, ui, ...(fake ? { pause: async () => {} } : {}) },
      mutation,
      subject,
    );
    return Object.assign(ui, { reply });
  }
  return {
    bench,
    api,
    client,
    root,
    nextTurn,
    get,
    once,
    running,
    failed,
    edited,
    editedApart,
    save,
    act,
  };
}

type World = Awaited<ReturnType<typeof start>>;

interface Case {
  mutation: Mutation<never, never>;
  subject: unknown;
  answers: Answer[];
  /** What a daemon would answer that claims to have done it. */
  fake: unknown;
  unchanged: string;
  done: string;
  /** Whether it has really happened. */
  effect: () => Promise<unknown> | unknown;
}

const CASES: Record<
  string,
  (world: World) => Promise<Omit<Case, "mutation"> & { mutation: unknown }>
> = {
  async "runs::cancel"({ running, get }) {
    const { run } = await running();
    return {
      mutation: cancel,
      subject: { run, invocationId: run.invocation_id },
      answers: ["End the Run"],
      fake: { ...run, status: "cancelled" },
      unchanged: "it is still running",
      done: "Cancelled puppet: Work.",
      effect: async () => (await get(run.id)).status === "cancelled",
    };
  },
  async "runs::resume"({ running, get }) {
    const { run } = await running();
    return {
      mutation: resume,
      subject: { run },
      answers: ["", "More"],
      fake: run,
      unchanged: "the run does not have the prompt",
      done: "Queued the prompt for puppet: Work.",
      effect: async () => (await get(run.id)).invocations[1]?.prompt === "More",
    };
  },
  async "runs::answer"({ running, once, get }) {
    const { run, turn } = await running();
    void turn.ask({ title: "Run make", kind: "execute" }).catch(() => {});
    const waiting = await once(run.id, "waiting");
    return {
      mutation: answer,
      subject: { run: waiting, request: waiting.pending_permission },
      answers: ["Allow"],
      fake: run,
      unchanged: "the run is still waiting for the answer",
      done: "Allowed: Run make.",
      effect: async () => (await get(run.id)).status === "running",
    };
  },
  async "runs::apply"({ editedApart, bench }) {
    return {
      mutation: apply,
      subject: await editedApart({ "a.txt": TEXT.replace("two", "2") }),
      answers: ["Apply"],
      fake: { applied: true, conflict: false, files: [{ path: "a.txt" }] },
      unchanged: "a.txt is as it was",
      done: "Applied a.txt to the workspace.",
      effect: () => bench.read("a.txt") !== TEXT,
    };
  },
  async "runs::restore_stash"({ bench, api, running, once }) {
    bench.write("a.txt", "stashed\n");
    bench.git("stash", "push", "-m", "Mine");
    const { turn, run } = await running("Work", "worktree");
    bench.git("-C", run.work_root ?? "", "stash", "pop");
    turn.end();
    await once(run.id, "completed");
    const [item] = (await api.call("attention::list", {})).items;
    return {
      mutation: restoreStash,
      subject: { item },
      answers: ["Put It Back"],
      fake: item.stash,
      unchanged: "the entry is not back",
      done: "“On main: Mine” is back on the stash.",
      effect: () => bench.git("stash", "list").includes("Mine"),
    };
  },
  async "attention::set"({ failed, api }) {
    const item = await failed();
    return {
      mutation: setDisposition,
      subject: { item, state: "expected" },
      answers: [
        "Another time…",
        "2031-02-30 9:00",
        "2001-02-03 9:00",
        "2999-02-03 9:00",
        "",
        "Known",
      ],
      fake: { ...item, state: "expected" },
      unchanged: "the item reads: Open",
      done: "Expected until Feb 3",
      effect: async () =>
        (await api.call("attention::list", { all: true })).items[0].note === "Known",
    };
  },
  async "attention::undo"({ failed, client, api }) {
    const item = await client.call("attention::set", {
      item_id: (await failed()).id,
      state: "resolved",
    });
    return {
      mutation: reopen,
      subject: { item },
      answers: ["Reopen"],
      fake: { ...item, state: "open" },
      unchanged: "the item reads: Resolved",
      done: "Reopened: ",
      effect: async () => (await api.call("attention::list", {})).count === 1,
    };
  },
  async "journal::undo"({ edited, bench }) {
    return {
      mutation: undo,
      subject: await edited(),
      answers: ["Undo"],
      fake: { undo_id: "u", files: [], workspace_files: [], complete: true },
      unchanged: "a.txt is as it was",
      done: "Undone in a.txt.",
      effect: () => bench.read("a.txt") === TEXT,
    };
  },
  async "journal::restore"({ bench, api, root }) {
    await api.call("editor::delete", { path: "a.txt" });
    const changeId = (await api.call("journal::log", {})).changes[0].id;
    return {
      mutation: restore,
      subject: { root, title: "Restore", labels: [], unsaved: [], changeId },
      answers: ["Restore"],
      fake: { undo_id: "u", files: [], workspace_files: [], complete: true },
      unchanged: "a.txt is as it was",
      done: "Restored in a.txt.",
      effect: () => bench.read("a.txt") === TEXT,
    };
  },
  async "runs::launch"({ root, api, running }) {
    const { run } = await running("Earlier");
    return {
      mutation: launch,
      subject: { root, known: [run.id] },
      answers: ["puppet", "Begin", "worktree", "Allow edits"],
      fake: run,
      unchanged: "no run has started",
      done: "puppet: Begin.",
      effect: async () => {
        const [{ permissions, executor }] = (await api.call("runs::list", {})).runs;
        return permissions === "edits" && executor === "worktree";
      },
    };
  },
  async "definitions::save"({ save, client }) {
    await save("First");
    return {
      mutation: saveDefinition,
      subject: { address: ADDRESS, content: playbook("Second"), base: 1 },
      answers: ["Reworded"],
      fake: { version: 2 },
      unchanged: "version 1 has another text",
      done: "The playbook tidy (home) is now at version 2.",
      effect: async () => (await client.call("definitions::get", ADDRESS)).version === 2,
    };
  },
  async "definitions::rollback"({ save, client }) {
    for (const prompt of ["First", "Second"]) await save(prompt);
    const { versions } = await client.call("definitions::versions", {
      kind: "playbook",
      name: "tidy",
    });
    return {
      mutation: rollBack,
      subject: {
        address: ADDRESS,
        current: 2,
        earlier: versions.find(({ version }) => version === 1),
      },
      answers: ["Roll Back"],
      fake: { version: 3 },
      unchanged: "version 2 has another text",
      done: "is now at version 3.",
      effect: async () =>
        (await client.call("definitions::get", ADDRESS)).content === playbook("First"),
    };
  },
  async "schedules::create"({ root, api }) {
    return {
      mutation: createSchedule,
      subject: { root, what: { kind: "agent", name: "puppet", source: "home" } },
      answers: ["Check", "local", "Ask first", "At an interval", "often", "2 Hours", "Nightly"],
      fake: { id: "made-up" },
      unchanged: "there is no such schedule",
      done: "Scheduled Nightly. Next: ",
      effect: async () =>
        (await api.call("schedules::list", {})).schedules[0]?.trigger.every_s === 7200,
    };
  },
  async "schedules::trigger"({ api, running }) {
    const { run } = await running();
    const launch = { agent: "puppet", prompt: "Check" };
    const schedule = await api.call("schedules::create", {
      name: "n",
      trigger: { every_s: 9000 },
      launch,
    });
    return {
      mutation: triggerSchedule,
      subject: schedule,
      answers: ["Run Now"],
      fake: run,
      unchanged: "the schedule has not fired",
      done: "puppet: Check.",
      effect: async () => (await api.call("runs::list", {})).runs[0].schedule_id === schedule.id,
    };
  },
};

describe.each(Object.keys(CASES))("%s", (id) => {
  test("does nothing if dismissed or read-only, fails on an empty 200, and else succeeds", async () => {
    const world = await start({ git: id === "runs::restore_stash" });
    const { mutation, subject, answers, fake, unchanged, done, effect } = (await CASES[id](
      world,
    )) as Case;
    const act = (given: Answer[], options = {}) =>
      world.act(mutation, subject as never, given, options);
    expect(mutation.operation).toBe(id);

    expect(await act(answers.slice(0, -1))).toMatchObject({ told: [], warned: [] });
    const { token } = await world.client.call("tokens::create", {
      name: "reader",
      kind: "person",
      scopes: ["read"],
    });
    expect(await act(answers, { token })).toMatchObject({
      told: [],
      warned: [expect.stringMatching(/^Could not .*scope/)],
    });
    expect(await act(answers, { fake })).toMatchObject({
      reply: undefined,
      forgot: false,
      told: [],
      warned: [expect.stringContaining(`. The daemon accepted it, but ${unchanged}.`)],
    });
    expect(await effect()).toBe(false);

    expect(await act(answers)).toMatchObject({
      forgot: true,
      told: [expect.stringContaining(done)],
      warned: [],
    });
    expect(await effect()).toBe(true);
  });
});

test("the subject is the one displayed, whatever its record becomes while the prompt is open", async () => {
  const { failed, api, act } = await start();
  await failed();
  await failed();
  const [first, second] = (await api.call("attention::list", {})).items;
  const selected = structuredClone(first);
  const selectSecond = () => (Object.assign(selected, second), "Seen");
  const { told } = await act(setDisposition, { item: selected, state: "resolved" }, [selectSecond]);
  expect(told).toEqual([expect.stringMatching(/^Resolved: /)]);
  expect((await api.call("attention::list", {})).items).toEqual([second]);
});

test("a playbook takes its steps only if asked, and an unsent prompt is sent again", async () => {
  const { bench, client, nextTurn, once, act } = await start();
  const content = "steps:\n  - {agent: puppet, prompt: First}\n  - run: [touch, second]\n";
  await client.call("definitions::save", { kind: "playbook", name: "two", content });
  const { id: run_id, invocation_id } = await bench.api.call("runs::launch", { playbook: "two" });
  await nextTurn();
  await client.call("runs::resume", { run_id, prompt: "Queued" });
  await client.call("runs::cancel", { run_id, invocation_id });
  let run = await once(run_id, "cancelled");
  async function finishTurn(prompt: string) {
    const turn = await nextTurn();
    expect(turn.prompt).toContain(prompt);
    turn.end();
    run = await once(run_id, "completed");
  }

  await act(resume, { run, unsent: unsentPrompts(run)[0]! }, ["Send"]);
  await finishTurn("Queued");
  expect(unsentPrompts(run)).toEqual([]);
  await act(resume, { run }, ["Send a prompt", "Why?"]);
  await finishTurn("Why?");
  expect(bench.read("second")).toBeNull();
  await act(resume, { run }, ["Go on from step 1 of 2"]);
  await finishTurn("First");
  expect(bench.read("second")).toBe("");
});

test("a cancel does not reach the invocation that began while the prompt was open", async () => {
  const { running, client, nextTurn, get, act } = await start();
  const { run, turn } = await running();
  await client.call("runs::resume", { run_id: run.id, prompt: "More" });
  const moveOn = async () => {
    turn.end();
    await nextTurn();
    return "End the Run";
  };
  const { shown, warned } = await act(cancel, { run, invocationId: run.invocation_id }, [moveOn]);
  expect(shown[0]).toMatch(
    /^Cancel the run\npuppet: Work \(started .* in project\)\nInvocation 1 of 1, running\n/,
  );
  expect(warned).toEqual([expect.stringContaining("is not under way")]);
  expect((await get(run.id)).status).toBe("running");
});

test("a disposition does not replace one that was given while the prompt was open", async () => {
  const { failed, client, act } = await start();
  const item = await failed();
  const elsewhere = async () => {
    await client.call("attention::set", { item_id: item.id, state: "acknowledged", note: "Mine" });
    return "";
  };
  const { warned } = await act(setDisposition, { item, state: "resolved" }, [elsewhere]);
  expect(warned).toEqual([expect.stringMatching(/^Could not resolve: /)]);
});

test("an undo names the unsaved editors, and asks when it cannot be whole", async () => {
  const { edited, api, bench, act } = await start();
  const subject = await edited(TEXT.replace("two", "2").replace("six", "6"));
  const { shown } = await act(undo, { ...subject, unsaved: ["a.txt", "b.txt"] }, []);
  expect(shown[0]).toContain("1 file will change. All other work stays.");
  expect(shown[0]).toContain("You have unsaved edits in a.txt.");

  async function editMeanwhile() {
    await api.call("editor::edit", { path: "a.txt", edits: [{ old: "2", new: "mine" }] });
    return "Undo";
  }
  expect(await act(undo, subject, [editMeanwhile])).toMatchObject({
    told: [],
    warned: [expect.stringContaining("wrote nothing")],
  });
  const unconfirmed = await act(undo, subject, ["Undo All of It…"]);
  expect(unconfirmed.shown[0]).toContain("Nothing changes until you choose.");
  expect(unconfirmed.shown[1]).toContain("are lost, even yours.");
  expect(bench.read("a.txt")).toBe(TEXT.replace("two", "mine").replace("six", "6"));

  const { told } = await act(undo, subject, ["Undo Only the Rest…", "Undo"]);
  expect(told).toEqual(["Undone in a.txt. Some changes stay in a.txt."]);
  expect(bench.read("a.txt")).toBe(TEXT.replace("two", "mine"));
  expect((await act(undo, subject, ["Undo All of It…", "Undo"])).told).toEqual([
    "Undone in a.txt.",
  ]);
  expect(bench.read("a.txt")).toBe(TEXT);
});

test("an apply names its conflicts, and leaves them out only on purpose", async () => {
  const { editedApart, api, bench, get, act } = await start();
  const subject = await editedApart({ "a.txt": TEXT.replace("two", "2"), "b.txt": "new\n" });
  await api.call("editor::edit", { path: "a.txt", edits: [{ old: "two", new: "mine" }] });
  const conflict = "a.txt: The run and the workspace changed the same lines.";

  const { shown } = await act(apply, { ...subject, unsaved: ["b.txt"] }, []);
  expect(shown[0]).toMatch(/^Apply the run to the workspace\npuppet: Work .*executor worktree/);
  for (const part of [conflict, "b.txt (+1, created)", "You have unsaved edits in b.txt."]) {
    expect(shown[0]).toContain(part);
  }
  expect(bench.read("b.txt")).toBeNull();

  const { told } = await act(apply, subject, ["Apply Only the Others"]);
  expect([told, bench.read("b.txt")]).toEqual([["Applied b.txt to the workspace."], "new\n"]);
  const later = await act(apply, subject, ["Choose for Each File…", "Leave it for later", "Apply"]);
  expect(later.warned).toEqual([expect.stringContaining("Apply is not among")]);
  const kept = await act(apply, subject, ["Choose for Each File…", "Keep my file", "Apply"]);
  expect(kept.told).toEqual(["Kept the workspace's version of a.txt."]);
  expect(bench.read("a.txt")).toBe(TEXT.replace("two", "mine"));
  expect((await get(subject.run.id)).worktree?.to_apply).toBe(0);
});

test("touching changes are shown joined, and another file is settled beside them", async () => {
  const { editedApart, bench, act } = await start();
  const subject = await editedApart({ "a.txt": TEXT.replace("two", "2"), "b.txt": "run\n" });
  bench.write("a.txt", TEXT.replace("three", "3"));
  bench.write("b.txt", "mine\n");
  const answers = ["Keep Both…", "Choose for Each File…", "Take the run's file", "Apply"];
  const { shown, told } = await act(apply, subject, answers);
  expect(shown[0]).toMatch(/Your a\.txt with both changes:\n\s+one\n−\stwo\n\+\s2\n\s+3\n/);
  expect(told).toEqual(["Applied 2 files to the workspace."]);
  expect([bench.read("a.txt"), bench.read("b.txt")]).toEqual([
    TEXT.replace("two\nthree", "2\n3"),
    "run\n",
  ]);
});

test("an apply on another branch asks, and names both", async () => {
  const { editedApart, bench, act } = await start({ git: true });
  const subject = await editedApart({ "b.txt": "new\n" });
  bench.git("switch", "-c", "stable");
  expect((await act(apply, subject, ["Apply"])).shown[1]).toContain("on “main” to “stable”?");
  expect(bench.read("b.txt")).toBeNull();
  await act(apply, subject, ["Apply", "Apply to “stable”"]);
  expect(bench.read("b.txt")).toBe("new\n");
});

test("what a run wrote outside its worktree is taken back", async () => {
  const { bench, api, root, running, once, act } = await start();
  const { turn, run } = await running("Work", "worktree");
  turn.write("a.txt", "strayed\n");
  turn.end();
  await once(run.id, "completed");
  const { items } = await api.call("attention::list", {});
  const item = items.find(({ kind }) => kind === "left_worktree")!;
  const subject = { root, title: "Take back", labels: [], unsaved: [], itemId: item.id };
  const { told } = await act(restoreFiles, { ...subject, changeId: item.change_id! }, ["Restore"]);
  expect([told, bench.read("a.txt")]).toEqual([["Restored in a.txt."], TEXT]);
});

test("one file is applied alone, and a change during the prompt brings a new preview", async () => {
  const { editedApart, api, bench, act } = await start();
  const subject = await editedApart({ "a.txt": TEXT.replace("two", "2"), "b.txt": "new\n" });
  await act(apply, { ...subject, path: "b.txt" }, ["Apply"]);
  expect([bench.read("a.txt"), bench.read("b.txt")]).toEqual([TEXT, "new\n"]);
  const { told } = await act(apply, { ...subject, path: "b.txt" }, []);
  expect(told).toEqual(["There is nothing to apply."]);

  const editMeanwhile = async () => {
    await api.call("editor::edit", { path: "a.txt", edits: [{ old: "two", new: "mine" }] });
    return "Apply";
  };
  expect(await act(apply, subject, [editMeanwhile])).toMatchObject({
    told: [],
    warned: [],
    shown: [
      expect.stringContaining("1 file will change"),
      expect.stringMatching(/changed after the preview.*a\.txt: .* the same lines/s),
    ],
  });
  expect(bench.read("a.txt")).toBe(TEXT.replace("two", "mine"));
});

test("an apply passes on the daemon's warning, before it and after", async () => {
  const { editedApart, bench } = await start();
  const subject = await editedApart({ "b.txt": "new\n" });
  const warning = "This is only what it had reported.";
  const client = new Client({
    url: bench.url,
    token: () => bench.token,
    fetch: async (url, init) =>
      Response.json(
        Object.assign({}, await (await fetch(url, init)).json(), { warnings: [warning] }),
      ),
  });
  const ui = new ScriptedUi(["Apply"]);
  await mutate({ client, ui }, apply, subject);
  await mutate({ client, ui }, apply, subject);
  expect(ui).toMatchObject({
    shown: [expect.stringContaining(warning)],
    told: [`Applied b.txt to the workspace. ${warning}`, `There is nothing to apply. ${warning}`],
  });
});

test("an agent that this machine lacks is offered only for another machine", async () => {
  const { bench, api, root, act } = await start();
  bench.write("../home/.sidebench/agents/far.md", "---\ncommand: [not-installed-here]\n---\n");
  const choose = async (executor: string) =>
    (await act(launch, { root, known: [] }, ["far", "Begin", executor])).warned.join();
  expect(await choose("local")).toContain("far is not among");
  bench.write(
    "../home/.sidebench/config.toml",
    '[executors.box]\ntype = "ssh"\nhost = "box.invalid"\n',
  );
  expect(await choose("local")).toContain("local is not among box.");
  // The last question is dismissed, so nothing connects.
  expect(await choose("box")).toBe("");
  expect((await api.call("runs::list", {})).runs).toEqual([]);
});

test("a broken definition is not sent, and one saved meanwhile is replaced only on purpose", async () => {
  const { save, client, act } = await start();
  for (const prompt of ["First", "Theirs"]) await save(prompt);
  const broken = await act(saveDefinition, { address: ADDRESS, content: "promt: x", base: 2 }, [
    "",
  ]);
  expect(broken.warned).toEqual([
    expect.stringMatching(/line 1: unknown field.*Your draft is kept/),
  ]);

  const mine = { address: ADDRESS, content: playbook("Mine"), base: 1 };
  expect((await act(saveDefinition, mine, [])).shown[0]).toContain("Version 2 was saved meanwhile");
  await act(saveDefinition, mine, ["Save Anyway", ""]);
  expect(await client.call("definitions::get", ADDRESS)).toMatchObject({
    version: 3,
    content: mine.content,
  });
});

test("a playbook's arguments are asked for by their types", async () => {
  const { client, root, nextTurn, act } = await start();
  const content =
    'agent: puppet\nprompt: "{what} {times} {loudly}"\nargs:\n  what: { type: string }\n' +
    "  times: { type: integer, default: 2 }\n  loudly: { type: boolean }\n";
  await client.call("definitions::save", { kind: "playbook", name: "tidy", content });
  const typed: Record<string, string[]> = {
    what: ["", "Sing"],
    times: ["1.5", "3"],
    loudly: ["true"],
  };
  const { definitions } = await client.call("definitions::list", { kind: "playbook" });
  const answers = definitions
    .find(({ name }) => name === "tidy")!
    .args.flatMap(({ name }) => typed[name]);
  const { warned } = await act(launch, { root, known: [] }, [
    "tidy",
    ...answers,
    "local",
    "Allow everything",
  ]);
  expect(warned).toEqual([]);
  expect((await nextTurn()).prompt).toContain("Sing 3 true");
});

test("a row's playbook is not launched where another takes its place", async () => {
  const { save, api, root, act } = await start();
  await save("Of the home");
  await api.call("definitions::save", { kind: "playbook", name: "tidy", content: playbook("Own") });
  const { warned } = await act(launch, { root, known: [], what: ADDRESS }, ["Allow edits"]);
  expect(warned).toEqual([
    expect.stringContaining("the workspace playbook tidy takes this one's place"),
  ]);
  expect((await api.call("runs::list", {})).runs).toEqual([]);
});

test("a row's prompt steers if asked to, and what a form sends is read back", async () => {
  const { running, once, get, act, root } = await start({ offersAll: true });
  const unchanged = async (acted: Promise<ScriptedUi>) => (await acted).warned.join();
  const asked = act(probe, { root, agent: "puppet" }, [], { fake: {} });
  expect(await unchanged(asked)).toContain("it has not answered");
  const { run, turn } = await running();
  const draft = { ...EMPTY_DRAFT, text: "Tabs" };
  const steered = act(sendPrompt, { run, draft, steer: true }, [], { fake: run });
  expect(await unchanged(steered)).toContain("the run does not have the prompt");
  expect((await act(resume, { run }, ["Steer", "Tabs"])).told).toEqual(["Steered puppet: Work."]);
  expect(turn.steered).toEqual(["Tabs"]);

  const answered = turn.question("Sure?", { type: "object", properties: {} });
  const question = (await once(run.id, "waiting")).pending_question!;
  const declining = { run, question, entries: null };
  expect(await unchanged(act(answerQuestion, declining, [], { fake: run }))).toContain(
    "still waiting",
  );
  await act(answerQuestion, declining, []);
  expect(await answered).toEqual({ action: "decline" });

  turn.background("make");
  turn.end();
  await once(run.id, "completed");
  const stopped = act(stopBackground, await get(run.id), ["Stop It"], { fake: run });
  expect(await unchanged(stopped)).toContain("it has not stopped yet");
});
