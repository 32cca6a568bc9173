// Finding one's way in a scheme.
import type { Field, Group, Scheme, SchemeNode } from "../protocol";

/** The path of the group that stands for a whole scheme. */
export const ROOT = "";

export const isGroup = (node: SchemeNode): node is Group => "fields" in node;
export const isField = (node: SchemeNode): node is Field => !isGroup(node);
export const labelOf = (node: SchemeNode) => node.label || node.id;
export const subgroupsOf = (group: Group) => group.fields.filter(isGroup);

export const fieldsUnder = (node: SchemeNode): Field[] =>
  isGroup(node) ? node.fields.flatMap(fieldsUnder) : [node];

/** A group that has such a switch is a unit. */
export const switchOf = (group: Group) =>
  group.fields.filter(isField).find(({ id, type }) => id === "enable" && type === "boolean");

/** Units or events, which it makes sense to turn on all at once. */
export const holdsOnlySwitches = (group: Group): boolean =>
  switchOf(group) !== undefined ||
  group.fields.every((node) => (isGroup(node) ? holdsOnlySwitches(node) : node.type === "boolean"));

export const switchesOf = (groups: Group[]) => groups.flatMap((group) => switchOf(group) ?? []);

export const parentPath = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf(".")));

/** From the root down to the path itself. */
export const lineage = (path: string): string[] =>
  path === ROOT ? [ROOT] : [...lineage(parentPath(path)), path];

export interface Outline {
  root: Group;
  nodes: Map<string, SchemeNode>;
}

const outlines = new WeakMap<Scheme, Outline>();

export function outlineOf(scheme: Scheme) {
  const known = outlines.get(scheme);
  if (known) return known;
  const { name, description, fields } = scheme;
  const root = { id: name, path: ROOT, description, fields };
  const outline: Outline = { root, nodes: new Map() };
  const add = (node: SchemeNode) => {
    outline.nodes.set(node.path, node);
    if (isGroup(node)) node.fields.forEach(add);
  };
  add(root);
  outlines.set(scheme, outline);
  return outline;
}
