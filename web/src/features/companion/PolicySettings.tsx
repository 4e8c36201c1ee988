// The policy's four parts: apps, workspaces, sites, and what is never recorded.
import type { CompanionPolicy, CompanionStatus } from "@sidebench/client";
import { useState, type ReactNode } from "react";
import { Banner } from "../../shared/ui/Banner";
import { SegmentedControl } from "../../shared/ui/SegmentedControl";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { editPolicy } from "./consent";
import { allowApp, BROWSER_APP, covers, withEntry, withoutEntry, type PolicyEdit } from "./policy";
import { PolicyList } from "./PolicyList";
import { nameOfApp } from "./wording";

type Rule = CompanionPolicy["rules"][number];

const MODES = { all: "All", selected: "Selected" };
const ACTIONS = { deny: "Deny", protect: "Protect" };

function apply(edit: PolicyEdit): void {
  reportFailure(editPolicy(edit));
}

function Section(props: { title: string; choice?: ReactNode; children: ReactNode }) {
  const { title, choice, children } = props;
  return (
    <section className="standing" aria-label={title}>
      <header className="buttons">
        <h3 className="grow">{title}</h3>
        {choice}
      </header>
      {children}
    </section>
  );
}

export function Apps({ apps, status }: { apps: string[]; status: CompanionStatus }) {
  return (
    <Section title="Allowed apps">
      {status.unknown_apps.map(({ id, name }) => (
        <Banner key={id} tone="info" actions={{ Allow: () => apply(allowApp(id)) }}>
          {name} (<code>{id}</code>) has reported, and is not allowed.
        </Banner>
      ))}
      {apps.length === 0 && <p className="muted">None is allowed, so nothing is recorded.</p>}
      <PolicyList
        entries={apps.map((id) => ({
          text: id,
          note: nameOfApp(id, status),
          removal: (now) => ({ apps: withoutEntry(now.apps, id) }),
        }))}
        label="App id"
        placeholder={`An app’s id. A browser is ${BROWSER_APP}`}
        addition={allowApp}
      />
    </Section>
  );
}

export function Workspaces({ policy }: { policy: CompanionPolicy }) {
  const { api } = useWorkspace();
  const { mode, roots } = policy.workspaces;
  const addition =
    (root: string): PolicyEdit =>
    (now) => ({ workspaces: { roots: withEntry(now.workspaces.roots, root) } });
  const choose = (mode: keyof typeof MODES) => apply(() => ({ workspaces: { mode } }));
  return (
    <Section
      title="Workspaces"
      choice={
        <SegmentedControl label="Which workspaces" options={MODES} value={mode} onChange={choose} />
      }
    >
      {!covers(policy, api.root) && (
        <Banner
          tone={roots.length === 0 ? "warning" : "info"}
          actions={{ "Add this workspace": () => apply(addition(api.root)) }}
        >
          {roots.length === 0
            ? "No workspace is selected, so nothing is recorded from an editor."
            : "This workspace is not selected."}
        </Banner>
      )}
      {mode === "all" ? (
        <p className="muted">Any folder that you open in an allowed editor is recorded.</p>
      ) : (
        <PolicyList
          entries={roots.map((root) => ({
            text: root,
            removal: (now) => ({ workspaces: { roots: withoutEntry(now.workspaces.roots, root) } }),
          }))}
          label="Folder"
          placeholder="A folder’s full path. It covers its subfolders"
          addition={addition}
        />
      )}
    </Section>
  );
}

export function Sites({ mode, origins }: CompanionPolicy["origins"]) {
  const choose = (mode: keyof typeof MODES) => apply(() => ({ origins: { mode } }));
  return (
    <Section
      title="Sites"
      choice={
        <SegmentedControl label="Which sites" options={MODES} value={mode} onChange={choose} />
      }
    >
      {mode === "selected" && origins.length === 0 && (
        <p className="muted">No site is selected, so nothing is recorded from a browser.</p>
      )}
      {mode === "all" ? (
        <p className="muted">
          If a browser is paired and allowed, any site is recorded, except in private windows.
        </p>
      ) : (
        <PolicyList
          entries={origins.map((origin) => ({
            text: origin,
            removal: (now) => ({ origins: { origins: withoutEntry(now.origins.origins, origin) } }),
          }))}
          label="Site"
          placeholder="An origin, such as https://docs.rs"
          addition={(origin) => (now) => ({
            origins: { origins: withEntry(now.origins.origins, origin) },
          })}
        />
      )}
    </Section>
  );
}

export function Rules({ rules }: { rules: Rule[] }) {
  const [action, setAction] = useState<Rule["action"]>("deny");
  const others = (now: CompanionPolicy, pattern: string) =>
    now.rules.filter((rule) => rule.pattern !== pattern);
  return (
    <Section title="Never record">
      <p className="muted">
        What matches a rule is dropped, whatever allows it. Deny and protect differ only in how they
        are counted below. Secret files and password managers need no rule.
      </p>
      <PolicyList
        entries={rules.map(({ pattern, action }) => ({
          text: pattern,
          note: ACTIONS[action],
          removal: (now) => ({ rules: others(now, pattern) }),
        }))}
        label="Pattern"
        placeholder="A glob, such as *.sql or ~/clients"
        addition={(pattern) => (now) => ({ rules: [...others(now, pattern), { action, pattern }] })}
      >
        <SegmentedControl
          label="Kind of rule"
          options={ACTIONS}
          value={action}
          onChange={setAction}
        />
      </PolicyList>
    </Section>
  );
}
