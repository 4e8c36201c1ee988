// The definitions view: playbooks, agents and skills, each with its versions.
import { basename } from "node:path";
import type { Definition, DefinitionVersion } from "@sidebench/client";
import {
  eclipseOf,
  isRunnable,
  KINDS,
  SOURCES,
  withoutPath,
  type Kind,
} from "@sidebench/client/display/definitions";
import { dayAndTime } from "@sidebench/client/display/words";
import { addressIn, addressKey, type Address } from "../daemon/definition-address";
import { openDefinition } from "../definitions/documents";
import { oneLine } from "../display/labels";
import type { Scene } from "./scene";
import { GroupRow, Row, type Look } from "./tree";

const ICONS: Record<Kind, string> = { playbook: "checklist", agent: "hubot", skill: "book" };

export class DefinitionRow extends Row {
  /** Without `saved`, it is a draft that has never been saved. */
  constructor(
    private readonly scene: Scene,
    readonly address: Address,
    private readonly saved?: Definition,
    private readonly eclipse?: ReturnType<typeof eclipseOf>,
  ) {
    super();
    const current = saved?.version;
    if (current) this.children = () => this.versions(current);
  }

  look(): Look {
    const { address, saved, eclipse, scene } = this;
    const { kind, name, source, root } = address;
    const hasDraft = scene.drafts.get(address) !== undefined;
    const trouble = saved?.error ?? saved?.warning;
    return {
      id: addressKey(address),
      label: name,
      description: [
        root && scene.board.here.length > 1 ? basename(root) : SOURCES[source],
        saved?.version ? `v${saved.version}` : null,
        hasDraft && "draft",
        eclipse && (eclipse === "untrusted" ? "not trusted" : "overridden"),
        oneLine(trouble ? withoutPath(trouble) : (saved?.description ?? "")),
      ],
      tooltip: [saved?.description, saved?.path, trouble].flatMap((line) => line || []),
      icon: saved?.error ? "error" : ICONS[kind],
      colour: saved?.error ? "list.errorForeground" : undefined,
      traits: [
        isRunnable(saved) && "runnable",
        source === "builtin" && "builtin",
        hasDraft && "draft",
      ],
    };
  }

  override open(): Promise<void> {
    return openDefinition(this.address);
  }

  private async versions(current: number): Promise<Row[]> {
    const { address, scene } = this;
    const { kind, name, root } = address;
    const { versions } = await scene.board.client.call("definitions::versions", {
      kind,
      name,
      root,
    });
    return versions
      .toSorted((a, b) => b.version - a.version)
      .map((version) => new VersionRow(scene, address, current, version));
  }
}

export class VersionRow extends Row {
  constructor(
    private readonly scene: Scene,
    readonly address: Address,
    readonly current: number,
    readonly version: DefinitionVersion,
  ) {
    super();
  }

  look(): Look {
    const { version, at, by, message } = this.version;
    const isCurrent = version === this.current;
    return {
      id: `${addressKey(this.address)}@${version}`,
      label: `Version ${version}`,
      description: [
        isCurrent && "current",
        message && oneLine(message),
        dayAndTime(at),
        by ?? "on disk",
      ],
      icon: "git-commit",
      traits: [!isCurrent && "earlier"],
    };
  }

  /** An earlier version beside the current one, which is what a rollback would change. */
  override open(): Promise<void> {
    const { address, current } = this;
    const { version } = this.version;
    if (current === 1) return openDefinition(address);
    return this.scene.diffs.showVersions(address, Math.min(version, current - 1), current);
  }
}

export function definitionRows(scene: Scene): Row[] {
  const shelves = scene.board.shelves.value;
  if (!shelves) return [];
  const rows = new Map<string, DefinitionRow>();
  for (const address of scene.drafts.addresses())
    if (address.root === undefined || scene.board.here.includes(address.root))
      rows.set(addressKey(address), new DefinitionRow(scene, address));
  for (const { root, definitions } of shelves.toReversed())
    for (const saved of definitions) {
      const address = addressIn(root, saved);
      const eclipse = eclipseOf(saved, definitions);
      rows.set(addressKey(address), new DefinitionRow(scene, address, saved, eclipse));
    }
  const sorted = [...rows.values()].sort((a, b) =>
    a.address.name.localeCompare(b.address.name, "en"),
  );
  return (Object.keys(KINDS) as Kind[]).flatMap((kind) => {
    const own = sorted.filter(({ address }) => address.kind === kind);
    const look = { id: kind, label: `${KINDS[kind]}s`, description: [String(own.length)] };
    return own.length > 0 ? new GroupRow(look, () => own) : [];
  });
}
