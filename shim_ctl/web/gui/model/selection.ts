// Selecting several rows of a list or tree, as file managers do.
export interface Selection {
  keys: string[];
  /** Where a Shift range starts. */
  anchor: string;
  /** The row that the keyboard is on. */
  cursor: string;
}

type Modifiers = Pick<MouseEvent, "ctrlKey" | "metaKey" | "shiftKey">;

export const withControl = (event: Modifiers) => event.ctrlKey || event.metaKey;

export const only = (key: string): Selection => ({ keys: [key], anchor: key, cursor: key });

/** Without the rows that are gone. */
export function within({ keys, anchor, cursor }: Selection, rows: string[]): Selection {
  const kept = rows.filter((key) => keys.includes(key));
  const present = (key: string) => (rows.includes(key) ? key : (kept[0] ?? rows[0]));
  return { keys: kept, anchor: present(anchor), cursor: present(cursor) };
}

type LevelOf = (key: string) => number;

/** In a tree, a range between two rows of one level leaves out the other levels. */
export function afterClick(
  now: Selection,
  rows: string[],
  key: string,
  held: Modifiers,
  levelOf: LevelOf = () => 0,
) {
  if (held.shiftKey) {
    const [from, to] = [rows.indexOf(now.anchor), rows.indexOf(key)].sort((a, b) => a - b);
    const isLevel = (row: string) => levelOf(row) === levelOf(key);
    const range = rows.slice(from, to + 1).filter((row) => isLevel(row) || !isLevel(now.anchor));
    const keys = withControl(held) ? [...new Set([...now.keys, ...range])] : range;
    return { keys, anchor: now.anchor, cursor: key };
  }
  if (!withControl(held)) return only(key);
  const others = now.keys.filter((other) => other !== key);
  return { ...only(key), keys: now.keys.includes(key) ? others : [...others, key] };
}

const PAGE_ROWS = 10;

/** The row that a key moves to, if it is one that moves. */
export function rowAfter(key: string, index: number, length: number) {
  const steps = new Map([
    ["ArrowUp", -1],
    ["ArrowDown", 1],
    ["PageUp", -PAGE_ROWS],
    ["PageDown", PAGE_ROWS],
    ["Home", -length],
    ["End", length],
  ]);
  const step = steps.get(key);
  return step === undefined ? undefined : Math.max(0, Math.min(length - 1, index + step));
}

/** Undefined for a key that does not select. */
export function afterKey(now: Selection, rows: string[], event: KeyboardEvent, levelOf?: LevelOf) {
  if (event.key === " ") return afterClick(now, rows, now.cursor, event, levelOf);
  const index = rowAfter(event.key, rows.indexOf(now.cursor), rows.length);
  if (index === undefined) return undefined;
  if (withControl(event) && !event.shiftKey) return { ...now, cursor: rows[index] };
  return afterClick(now, rows, rows[index], event, levelOf);
}
