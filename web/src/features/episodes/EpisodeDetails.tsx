// One episode in full: where and when it was, its files, its saves and its results.
import type { Episode } from "@sidebench/client";
import { count } from "@sidebench/client/display/words";
import { FileLink } from "@sidebench/components";
import { DescriptionList } from "../../shared/ui/DescriptionList";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { deleteEpisode } from "./actions";
import { lengthLabel } from "./day";
import { spanOf } from "./day-rows";
import { filesOf, pathInWorkspace, resultLabel, timesOf } from "./episodes";
import { ResultIcon } from "./ResultIcon";

export function EpisodeDetails({ episode }: { episode: Episode }) {
  const { source, root, apps, verifications } = episode;
  const files = filesOf(episode);
  const saved = files.filter(({ saves }) => saves > 0);
  const visited = files.filter(({ saves }) => saves === 0);
  return (
    <section className="day-details" aria-label="Episode">
      <header>
        <p className="grow">
          <strong>{timesOf(episode)}</strong>{" "}
          <span className="muted">
            {[lengthLabel(spanOf(episode)), ...apps.map(({ name }) => name), root].join(" · ")}
          </span>
        </p>
        <button className="button" onClick={() => reportFailure(deleteEpisode(episode))}>
          Delete…
        </button>
      </header>
      <DescriptionList
        terms={{
          Saved: saved.map((file) => <EpisodeFile key={file.path} root={root} {...file} />),
          [source === "browser" ? "Visited" : "Viewed"]: visited.map((file) => (
            <EpisodeFile key={file.path} root={root} {...file} />
          )),
          Results: verifications.map(({ count: times, ...result }, index) => (
            <span key={index} className="fact">
              <ResultIcon {...result} /> {resultLabel(result)}
              <span className="muted">
                {times > 1 && ` ${times} times`}
                {index === 0 && verifications.length > 1 && " (latest)"}
              </span>
            </span>
          )),
        }}
      />
    </section>
  );
}

/** A link if the file is in this workspace, and plain text otherwise. */
function EpisodeFile({ root, path, saves }: { root: string; path: string; saves: number }) {
  const own = pathInWorkspace(root, path, useWorkspace().api.root);
  return (
    <span className="fact">
      {own === null ? <code>{path}</code> : <FileLink path={own} />}
      {saves > 0 && <span className="muted"> {count(saves, "save")}</span>}
    </span>
  );
}
