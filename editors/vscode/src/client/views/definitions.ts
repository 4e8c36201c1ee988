// The definitions view: playbooks, agents and skills, each with its versions.
import { basename } from "node:path";
import type { Definition, DefinitionVersion } from "@sidebench/client";
import {
  isRunnable,
  KINDS,
  SOURCES,
  whyInactive,
  withoutPath,
  type Kind,
} from "@sidebench/client/display/definitions";
import { dayAndTime } from "@sidebench/client/display/words";
import { addressIn, addressKey, type Address } from "../daemon/definition-address";
import { openDefinition } from "../definitions/documents";
import { oneLine } from "../display/labels";
import { GroupRow, Row, type RowAppearance } from "./tree";
import type { ViewContext } from "./view-context";

const ICONS: Record<Kind, string> = { playbook: "checklist", agent: "hubot", skill: "book" };

export class DefinitionRow extends Row {
  /** Without `saved`, the row is a draft that has never been saved. */
  constructor(
    private readonly viewContext: ViewContext,
    readonly address: Address,
    private readonly saved?: Definition,
    private readonly inactiveBecause?: ReturnType<typeof whyInactive>,
  ) {
    super();
    const current = saved?.version;
    if (current) this.children = () => this.versions(current);
  }

  describe(): RowAppearance {
    const { address, saved, inactiveBecause, viewContext } = this;
    const { kind, name, source, root } = address;
    const hasDraft = viewContext.drafts.get(address) !== undefined;
    const problem = saved?.error ?? saved?.warning;
    return {
      id: addressKey(address),
      label: name,
      description: [
        root && viewContext.model.windowRoots.length > 1 ? basename(root) : SOURCES[source],
        saved?.version ? `v${saved.version}` : null,
        hasDraft && "draft",
        inactiveBecause && (inactiveBecause === "untrusted" ? "not trusted" : "overridden"),
        oneLine(problem ? withoutPath(problem) : (saved?.description ?? "")),
      ],
      tooltip: [saved?.description, saved?.path, problem].flatMap((line) => line || []),
      icon: saved?.error ? "error" : ICONS[kind],
      colour: saved?.error ? "list.errorForeground" : undefined,
      menuContext: [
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
    const { address, viewContext } = this;
    const { kind, name, root } = address;
    const { versions } = await viewContext.model.client.call("definitions::versions", {
      kind,
      name,
      root,
    });
    return versions
      .toSorted((a, b) => b.version - a.version)
      .map((version) => new VersionRow(viewContext, address, current, version));
  }
}

export class VersionRow extends Row {
  constructor(
    private readonly viewContext: ViewContext,
    readonly address: Address,
    readonly current: number,
    readonly version: DefinitionVersion,
  ) {
    super();
  }

  describe(): RowAppearance {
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
      menuContext: [!isCurrent && "earlier"],
    };
  }

  /** Compares this version with the current one, which shows what a rollback would change. */
  override open(): Promise<void> {
    const { address, current } = this;
    const { version } = this.version;
    if (current === 1) return openDefinition(address);
    return this.viewContext.diffs.showVersions(address, Math.min(version, current - 1), current);
  }
}

export function definitionRows(viewContext: ViewContext): Row[] {
  const definitionLists = viewContext.model.definitionLists.value;
  if (!definitionLists) return [];
  const rows = new Map<string, DefinitionRow>();
  for (const address of viewContext.drafts.addresses()) {
    if (address.root === undefined || viewContext.model.windowRoots.includes(address.root)) {
      rows.set(addressKey(address), new DefinitionRow(viewContext, address));
    }
  }
  for (const { root, definitions } of definitionLists.toReversed()) {
    for (const saved of definitions) {
      const address = addressIn(root, saved);
      const inactiveBecause = whyInactive(saved, definitions);
      rows.set(
        addressKey(address),
        new DefinitionRow(viewContext, address, saved, inactiveBecause),
      );
    }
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
