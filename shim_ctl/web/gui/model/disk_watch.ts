// Notices a file that has changed on disk, and a server that has gone or come back.
import type { Opened } from "../protocol";
import { call } from "./api";
import { changed } from "./changes";
import type { Draft } from "./draft";

export class DiskWatch {
  private seen?: { saved: Opened; revision: string | null; dismissed: boolean };
  private busy = 0;

  news({ saved }: Draft) {
    if (this.seen?.saved !== saved || this.seen.dismissed) return null;
    if (this.seen.revision === saved.revision) return null;
    return this.seen.revision === null ? "removed" : "changed";
  }

  dismiss() {
    if (this.seen) this.seen.dismissed = true;
    changed();
  }

  /** For work that may itself write the file. */
  async paused<Result>(task: () => Promise<Result>) {
    this.busy++;
    try {
      return await task();
    } finally {
      this.busy--;
    }
  }

  async check(draft: Draft) {
    if (this.busy > 0) return;
    const { saved } = draft;
    try {
      const { revision } = await this.paused(async () => {
        if (saved.file) return call("revision", { file: saved.file });
        await call("overview", {}); // a template has no file to ask about
        return saved;
      });
      if (this.busy === 0 && (this.seen?.saved !== saved || this.seen.revision !== revision)) {
        this.seen = { saved, revision, dismissed: false };
        changed();
      }
    } catch {
      return; // a lost server has a banner, and saving reports a file that cannot be read
    }
    await draft.flush();
  }
}
