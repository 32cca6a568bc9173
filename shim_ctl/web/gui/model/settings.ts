// The values and problems of one plugin, or of GeneralSettings, and the ways to change them.
import type { Field, Group, Owner, Problem, SchemeNode, State, Value } from "../protocol";
import type { Draft } from "./draft";
import {
  fieldsUnder,
  isField,
  isGroup,
  labelOf,
  lineage,
  outlineOf,
  ROOT,
  type Outline,
} from "./scheme";
import { textOf } from "./words";

export const MIXED = Symbol("different values");

export const ownersOf = (state: State): Owner[] => [state.general, ...state.plugins];

const valueIn = (owner: Owner | undefined, field: Field) =>
  owner && Object.hasOwn(owner.values, field.path) ? owner.values[field.path] : field.default;

/** A number is held as typed until the server has read it. */
function same({ type }: Field, one: unknown, other: unknown) {
  const write = type === "integer" || type === "number" ? textOf : JSON.stringify;
  return write(one) === write(other);
}

export class Settings {
  readonly name: string;
  readonly root: Group;
  readonly problems: Problem[];
  private readonly nodes: Outline["nodes"];
  private readonly changes = new Map<string, number>();

  constructor(
    private readonly draft: Draft,
    private readonly owner: Owner,
  ) {
    const scheme = draft.scheme(owner.scheme);
    const outline = scheme && outlineOf(scheme);
    this.name = owner.name;
    this.root = outline?.root ?? { id: owner.name, path: ROOT, fields: [] };
    this.nodes = outline?.nodes ?? new Map([[ROOT, this.root]]);
    this.problems = draft.state.problems.filter(
      (problem) => problem.owner === owner.name && problem.severity !== "advice",
    );
    for (const path of new Set([...Object.keys(owner.values), ...(owner.overrides ?? [])])) {
      const field = this.nodes.get(path);
      if (!field || !isField(field) || !this.isChanged(field)) continue;
      for (const above of lineage(path)) this.changes.set(above, this.changesIn(above) + 1);
    }
  }

  groups(paths: string[]) {
    return paths.flatMap((path) => this.nodes.get(path) ?? []).filter(isGroup);
  }

  /** The node itself or, for a key that the scheme lacks, the group that holds it. */
  nearest(path: string | null): SchemeNode {
    const known = lineage(path ?? ROOT).flatMap((above) => this.nodes.get(above) ?? []);
    return known[known.length - 1];
  }

  labelled(node: SchemeNode) {
    return node === this.root ? this.name : labelOf(node);
  }

  value(field: Field): unknown {
    return valueIn(this.owner, field);
  }

  /** The value that they all have, or MIXED. */
  shared([first, ...others]: Field[]): unknown {
    const value = this.value(first);
    return others.every((field) => same(field, this.value(field), value)) ? value : MIXED;
  }

  /** Of switches. */
  checked(fields: Field[]): boolean | "mixed" {
    const on = fields.filter((field) => this.value(field) === true).length;
    return on > 0 && (on === fields.length || "mixed");
  }

  source({ path }: Field) {
    return Object.hasOwn(this.owner.sources, path) ? this.owner.sources[path] : undefined;
  }

  /** How many fields at or below the path differ from their defaults. */
  changesIn(path: string) {
    return this.changes.get(path) ?? 0;
  }

  problemsAt(nodes: SchemeNode[]) {
    return this.problems.filter(({ field }) => nodes.includes(this.nearest(field)));
  }

  problemsIn(path: string) {
    return this.problems.filter(({ field }) => lineage(field ?? ROOT).includes(path));
  }

  differsFromSaved(nodes: SchemeNode[]) {
    return this.differing(nodes, (field) => this.savedValue(field)).length > 0;
  }

  set(fields: Field[], value: Value, gesture?: object) {
    if (!gesture) return this.setEach(fields, () => value);
    // A gesture's edit replaces its last one, so it must name every field again.
    const values = Object.fromEntries(fields.map(({ path }) => [path, value]));
    this.draft.apply({ op: "set", owner: this.name, values }, gesture);
  }

  setEach(nodes: SchemeNode[], valueFor: (field: Field) => Value) {
    const entries = this.differing(nodes, valueFor).map((field) => [field.path, valueFor(field)]);
    if (entries.length === 0) return;
    this.draft.apply({ op: "set", owner: this.name, values: Object.fromEntries(entries) });
  }

  /** Turns switches on, or off if they all are on. */
  toggle(fields: Field[]) {
    this.set(fields, this.checked(fields) !== true);
  }

  canReset(nodes: SchemeNode[]) {
    return this.resettable(nodes).length > 0;
  }

  reset(nodes: SchemeNode[]) {
    const entries = this.resettable(nodes).map((field) => [field.path, field.default]);
    if (entries.length === 0) return;
    this.draft.apply({ op: "reset", owner: this.name, values: Object.fromEntries(entries) });
  }

  revert(nodes: SchemeNode[]) {
    this.setEach(nodes, (field) => this.savedValue(field));
  }

  /** Even a default counts, where it keeps out another plugin's value. */
  private isChanged(field: Field) {
    return (
      !same(field, this.value(field), field.default) || this.owner.overrides?.includes(field.path)
    );
  }

  /** A value that another plugin passes on is that plugin's to reset. */
  private resettable(nodes: SchemeNode[]) {
    const { plugins } = this.draft.state;
    const isPassed = (field: Field) => plugins.some(({ name }) => name === this.source(field));
    return nodes.flatMap(fieldsUnder).filter((field) => this.isChanged(field) && !isPassed(field));
  }

  private savedValue(field: Field) {
    const saved = ownersOf(this.draft.saved).find(({ name }) => name === this.name);
    return valueIn(saved, field) as Value;
  }

  private differing(nodes: SchemeNode[], valueFor: (field: Field) => Value) {
    const fields = nodes.flatMap(fieldsUnder);
    return fields.filter((field) => !same(field, this.value(field), valueFor(field)));
  }
}
