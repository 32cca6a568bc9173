// The rows of the group tree. What is not expanded has none.
import type { Group } from "../protocol";
import { subgroupsOf } from "./scheme";
import type { Found } from "./search";
import type { TreeView } from "./view";

export interface TreeRow {
  group: Group;
  level: number;
  /** Among `siblings`, from 1. */
  place: number;
  siblings: Group[];
  /** Undefined if it has no subgroups. */
  expanded: boolean | undefined;
}

export function treeRows(root: Group, found: Found, tree: TreeView, searching: boolean) {
  const isExpanded = ({ path }: Group) =>
    (searching ? tree.expandedInSearch : tree.expanded).get(path) ??
    (path === root.path || found.leading.has(path));

  const rowsOf = (siblings: Group[], level: number): TreeRow[] =>
    siblings.flatMap((group, index) => {
      const children = subgroupsOf(group).filter(({ path }) => found.shown.has(path));
      const expanded = children.length > 0 ? isExpanded(group) : undefined;
      const row = { group, level, place: index + 1, siblings, expanded };
      return [row, ...(expanded ? rowsOf(children, level + 1) : [])];
    });
  return rowsOf([root], 1);
}
