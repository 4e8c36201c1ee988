// What the page shows when it has no workspace to show.
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { client } from "../shared/daemon/login";
import { workspaceLink } from "../shared/lib/workspace-link";
import { Explanation } from "../shared/ui/Explanation";
import icon from "./icon.svg";

function Screen({ title, children }: { title: string; children: ReactNode }) {
  return (
    <main className="welcome">
      <img src={icon} alt="" width={40} height={40} />
      <h1>{title}</h1>
      {children}
    </main>
  );
}

export function SignIn() {
  return (
    <Screen title="Open Sidebench from a terminal">
      <p>This browser is not signed in. In your project’s folder, run:</p>
      <pre>sidebench open</pre>
      <p>It prints a link that signs you in. Each link works once.</p>
    </Screen>
  );
}

export function StartFailed({ error }: { error: unknown }) {
  return (
    <Screen title="Sidebench could not start">
      <p role="alert">
        <Explanation error={error} />
      </p>
      <button className="button" onClick={() => location.reload()}>
        Try again
      </button>
    </Screen>
  );
}

export function ChooseWorkspace({ roots, asked }: { roots: string[]; asked: string | null }) {
  const opening = useMutation({
    mutationFn: (root: string) => client.call("editor::workspace::open", { root }),
    onSuccess: ({ root }) => location.assign(workspaceLink(root)),
  });
  return (
    <Screen title="Choose a workspace">
      {asked !== null && (
        <>
          <p>
            <code>{asked}</code> is not an open workspace.
          </p>
          <button className="button primary" onClick={() => opening.mutate(asked)}>
            Open this folder
          </button>
        </>
      )}
      {opening.error && (
        <p role="alert">
          <Explanation error={opening.error} />
        </p>
      )}
      {roots.map((root) => (
        <a key={root} href={workspaceLink(root)}>
          {root}
        </a>
      ))}
      <p>To add a folder, run this in it:</p>
      <pre>sidebench open</pre>
    </Screen>
  );
}
