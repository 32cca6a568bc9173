// Unsaved work, kept in the browser so that it outlives the page and the server.
import type { Edit, Source } from "../protocol";

export interface Kept {
  source: Source;
  /** Of the file that the text comes from. */
  revision: string | null;
  /** The last that the server gave, and the edits since. */
  text: string;
  edits: Edit[];
}

const TAB_KEY = "draft";
const CARRIED = "#draft=";

/** A browser may refuse storage, or have no room. The warning before leaving then has to do. */
function tolerantly<Result>(task: () => Result) {
  try {
    return task();
  } catch {
    return undefined;
  }
}

function parse(record: string | null) {
  const kept = tolerantly(() => JSON.parse(record ?? ""));
  const isWhole = kept?.source && typeof kept.text === "string" && Array.isArray(kept.edits);
  return isWhole ? (kept as Kept) : undefined;
}

export class Keeper {
  private last?: { key: string; record: string };

  /** One port may be a tunnel to several machines in turn. */
  constructor(private readonly host: string) {}

  /** What an older page has handed over, or what this tab held before it was reloaded. */
  ofThisTab() {
    if (location.hash.startsWith(CARRIED)) {
      const record = tolerantly(() => decodeURIComponent(location.hash.slice(CARRIED.length)));
      history.replaceState(null, "", location.pathname);
      return parse(record ?? null);
    }
    return tolerantly(() => parse(sessionStorage.getItem(this.keyOf(TAB_KEY))));
  }

  of(source: Source) {
    return tolerantly(() => parse(localStorage.getItem(this.keyOf(source))));
  }

  keep(kept: Kept | null) {
    const now = kept ? { key: this.keyOf(kept.source), record: JSON.stringify(kept) } : undefined;
    const { last } = this;
    if (now?.record === last?.record) return;
    this.last = now;
    tolerantly(() => {
      // Another tab may have put its own draft there since.
      if (last && localStorage.getItem(last.key) === last.record) localStorage.removeItem(last.key);
      if (!now) return sessionStorage.removeItem(this.keyOf(TAB_KEY));
      sessionStorage.setItem(this.keyOf(TAB_KEY), now.record);
      localStorage.setItem(now.key, now.record);
    });
  }

  private keyOf(what: Source | string) {
    return JSON.stringify([this.host, what]);
  }
}

const EDITOR_ADDRESS = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\]):\d+\/[0-9a-f]{32}\/$/;

/** Storage belongs to one port, so the draft goes to another in the address. Null if it is none. */
export function addressWith(address: string, kept: Kept) {
  if (!EDITOR_ADDRESS.test(address)) return null;
  return address + CARRIED + encodeURIComponent(JSON.stringify(kept));
}
