// The editors and browsers that are paired, and the one that is being connected.
import type { CompanionStatus, Pairing } from "@sidebench/client";
import { dayAndTime } from "@sidebench/client/display/words";
import { AppWindow, Globe, LoaderCircle } from "lucide-react";
import { useNow } from "../../shared/lib/hooks";
import { Banner } from "../../shared/ui/Banner";
import { reportFailure } from "../../shared/ui/Toasts";
import { showConnect, showPairing, unpair } from "./actions";
import { useConnecting, type Connection } from "./connecting";
import { accessWords, nameOfPairing } from "./wording";

export function Pairings({ status }: { status: CompanionStatus }) {
  const { inProgress, failure } = useConnecting();
  const pairings = status.pairings.filter(({ name }) => name !== inProgress?.editor.editor);
  const isEmpty = pairings.length === 0 && !inProgress;
  const dismiss = () => useConnecting.setState({ failure: null });
  return (
    <section className="standing" aria-label="Editors">
      <h3>Editors</h3>
      {isEmpty && (
        <p className="muted">
          None is connected. Sidebench can install its extension in VS Code, or an editor built on
          it, with nothing to type.
        </p>
      )}
      <ul className="listing" aria-live="polite">
        {pairings.map((pairing) => (
          <PairingRow key={pairing.name} pairing={pairing} name={nameOfPairing(pairing, status)} />
        ))}
        {inProgress && <Progress {...inProgress} />}
      </ul>
      {failure && (
        <Banner tone="error" actions={{ "Try again…": showConnect, Dismiss: dismiss }}>
          {failure}
        </Banner>
      )}
      <div className="buttons">
        <button className={isEmpty ? "button primary" : "button"} onClick={showConnect}>
          Install and connect…
        </button>
        <button className="button" onClick={showPairing}>
          Pair by hand…
        </button>
      </div>
    </section>
  );
}

function PairingRow({ pairing, name }: { pairing: Pairing; name: string }) {
  const { kind, scopes, created_at: since, waiting_until: until } = pairing;
  const Icon = kind === "browser" ? Globe : AppWindow;
  const state = scopes.length > 0 ? "Connected" : "Paired";
  return (
    <li>
      {until ? (
        <LoaderCircle size={14} className="spinning" />
      ) : (
        <Icon size={14} className="muted" />
      )}
      <span className="grow">
        {name}{" "}
        <span className="muted">
          {until
            ? `Waiting for the editor, until ${dayAndTime(until)}. Open it, or reload its window.`
            : `${state} ${dayAndTime(since)} · ${accessWords(pairing)}`}
        </span>
      </span>
      <button
        className="button"
        aria-label={`Unpair ${name}`}
        onClick={() => reportFailure(unpair(pairing, name))}
      >
        Unpair…
      </button>
    </li>
  );
}

function Progress({ editor, install, since }: Connection & { since: number }) {
  const seconds = Math.round((useNow(1_000) - since) / 1_000);
  return (
    <li>
      <LoaderCircle size={14} className="spinning" />
      <span>
        {editor.name}{" "}
        <span className="muted">
          {install ? "Installing the extension…" : "Connecting…"}
          {seconds > 0 && <span aria-hidden> {seconds} s</span>}
        </span>
      </span>
    </li>
  );
}
