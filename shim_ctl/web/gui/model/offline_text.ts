// The JSON of a draft with edits that no server has seen. It spells out what the page shows.
import type { Draft } from "./draft";
import { fieldsUnder, isField, outlineOf } from "./scheme";
import { ownersOf } from "./settings";

type Tree = Record<string, unknown>;

const { rawJSON } = JSON as { rawJSON?: (text: string) => unknown };
const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?$/i;

/** A double cannot hold every 64-bit integer. */
const exactly = (digits: string) => (rawJSON ? rawJSON(digits) : Number(digits));

function keepNumbers(_key: string, value: unknown, context?: { source?: string }) {
  return typeof value === "number" && context?.source ? exactly(context.source) : value;
}

function child(parent: Tree, key: string) {
  const old = Object.hasOwn(parent, key) ? parent[key] : null;
  const isTree = old && Object.getPrototypeOf(old) === Object.prototype;
  // A field may be called "__proto__".
  const value = isTree ? old : {};
  Object.defineProperty(parent, key, { value, enumerable: true, configurable: true });
  return value as Tree;
}

export function offlineText(draft: Draft) {
  const { text, edits } = draft.kept;
  if (edits.length === 0) return text;
  const { general, plugins, sequence } = draft.state;
  const config = JSON.parse(text, keepNumbers);
  const entries: Tree[] = config.Plugins ?? [];
  const entryOf = (name: string) => {
    if (name === general.name) return child(config, name);
    const lib = plugins.find((plugin) => plugin.name === name)?.library;
    if (!entries.some((entry) => entry.name === name)) entries.push({ name, lib });
    return entries.find((entry) => entry.name === name) as Tree;
  };

  const passedTo = plugins
    .flatMap((plugin) => draft.scheme(plugin.scheme)?.fields.flatMap(fieldsUnder) ?? [])
    .flatMap((field) => field.sets ?? []);

  for (const edit of edits) {
    if ("plugin" in edit) entryOf(edit.plugin).enable = edit.op === "enable";
    if (!("values" in edit)) continue;
    const owner = ownersOf(draft.state).find(({ name }) => name === edit.owner);
    const scheme = draft.scheme(owner?.scheme ?? null);
    for (const [path, value] of Object.entries(edit.values)) {
      const field = scheme && outlineOf(scheme).nodes.get(path);
      const isNumber = field && isField(field) && ["integer", "number"].includes(field.type);
      const keys = ["values", ...path.split(".")];
      const group = keys.slice(0, -1).reduce(child, entryOf(edit.owner));
      const id = keys[keys.length - 1];
      if (edit.op === "reset" && passedTo.includes(`${scheme?.name}.${path}`)) {
        Reflect.deleteProperty(group, id);
        continue;
      }
      child(group, id).value = isNumber && NUMBER.test(`${value}`) ? exactly(`${value}`) : value;
    }
  }
  const running = sequence.map((name) => Object.assign(entryOf(name), { enable: true }) as Tree);
  config.Plugins = [...running, ...entries.filter((entry) => !running.includes(entry))];
  return `${JSON.stringify(config, null, 4)}\n`;
}
