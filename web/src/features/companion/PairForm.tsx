// Pairs an editor or a browser that brings its own companion, and shows its token once.
import type { Pairing, ReplyOf } from "@sidebench/client";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { client } from "../../shared/daemon/login";
import { DescriptionList } from "../../shared/ui/DescriptionList";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons, Form } from "../../shared/ui/Form";
import { SegmentedControl } from "../../shared/ui/SegmentedControl";
import { reportFailure } from "../../shared/ui/Toasts";
import type { FormProps } from "./CompanionDialog";

const KINDS = { editor: "Editor", browser: "Browser" };

export function PairForm({ title, status, close }: FormProps) {
  const [kind, setKind] = useState<Pairing["kind"]>("editor");
  const [typed, setTyped] = useState("");
  const name = typed.trim();
  const pairing = useMutation({
    mutationFn: () => client.call("companion::pair", { kind, name }),
    // The token is dropped from the cache when the dialog closes.
    gcTime: 0,
  });
  if (pairing.data) return <Credential name={name} {...pairing.data} close={close} />;

  const isTaken = !pairing.isPending && status.pairings.some((other) => other.name === name);
  return (
    <Form onSubmit={() => pairing.mutate()}>
      <h2>{title}</h2>
      <p className="muted">
        For an editor or a browser with a companion of its own. Its token can only report activity.
      </p>
      <div className="buttons">
        <SegmentedControl label="Kind" options={KINDS} value={kind} onChange={setKind} />
        <input
          className="grow"
          aria-label="Name"
          placeholder={`A name, such as ${kind === "editor" ? "neovim" : "firefox"}`}
          data-autofocus
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
      </div>
      {isTaken && <p className="warning-text">That name is paired. Its token will stop working.</p>}
      <ErrorMessage error={pairing.error} />
      <DialogButtons onCancel={close}>
        <button className="button primary" disabled={name === "" || pairing.isPending}>
          Pair
        </button>
      </DialogButtons>
    </Form>
  );
}

function Credential(props: ReplyOf<"companion::pair"> & { name: string; close: () => void }) {
  const { name, token, port, close } = props;
  const [isCopied, setCopied] = useState(false);
  const copy = () =>
    reportFailure(navigator.clipboard.writeText(token).then(() => setCopied(true)));
  return (
    <div>
      <h2>Paired {name}</h2>
      <p>Give it this token now. It is not shown again.</p>
      <DescriptionList
        terms={{
          Token: <code className="token">{token}</code>,
          Address: <code>http://127.0.0.1:{port}</code>,
        }}
      />
      <p className="muted">
        It is recorded only if its app is allowed. The settings offer that once it has reported.
      </p>
      <div className="buttons">
        <button className="button primary" autoFocus onClick={copy}>
          {isCopied ? "Copied" : "Copy the token"}
        </button>
        <button className="button" onClick={close}>
          Done
        </button>
      </div>
    </div>
  );
}
