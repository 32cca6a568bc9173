// What an edit will most likely do, shown until the server has said what it does.
import type { Edit, Owner, State } from "../protocol";

/** An order given before the server's last reply may lack a plugin that has since come on. */
export function fitted(edit: Edit, { sequence }: State): Edit {
  if (edit.op !== "order") return edit;
  const known = edit.sequence.filter((name) => sequence.includes(name));
  return { op: "order", sequence: [...new Set([...known, ...sequence])] };
}

function withValues<T extends Owner>(owner: T, name: string, values: object): T {
  if (owner.name !== name) return owner;
  const inherited = Object.entries(owner.sources).filter(([path]) => !Object.hasOwn(values, path));
  return {
    ...owner,
    values: { ...owner.values, ...values },
    sources: Object.fromEntries(inherited),
  };
}

export function predict(state: State, given: Edit): State {
  const edit = fitted(given, state);
  if (edit.op === "order") return { ...state, sequence: edit.sequence };
  if ("values" in edit) {
    return {
      ...state,
      general: withValues(state.general, edit.owner, edit.values),
      plugins: state.plugins.map((plugin) => withValues(plugin, edit.owner, edit.values)),
    };
  }
  const enabled = edit.op === "enable";
  const others = state.sequence.filter((name) => name !== edit.plugin);
  return {
    ...state,
    plugins: state.plugins.map((one) => (one.name === edit.plugin ? { ...one, enabled } : one)),
    sequence: enabled ? [...others, edit.plugin] : others,
  };
}
