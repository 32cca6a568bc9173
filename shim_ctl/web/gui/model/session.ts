// Opening and saving, with the questions that they raise.
import type { Overview, Source } from "../protocol";
import { call, messageOf, Refusal } from "./api";
import { changed } from "./changes";
import { DiskWatch } from "./disk_watch";
import { Draft } from "./draft";
import { addressWith, Keeper, type Kept } from "./kept";
import { gravest } from "./problems";
import { Prompts, type PathRequest } from "./prompts";
import { ACTIVE_TAB_ID, View } from "./view";
import { fileName, folderOf } from "./words";

const RESTORED = "Your unsaved changes are back.";

export class Session {
  overview: Overview | null = null;
  draft: Draft | null = null;
  view = new View();
  atWelcome = true;
  /** What the server had to say on opening or saving, until it is dismissed. */
  notes: string[] = [];
  readonly prompts = new Prompts();
  readonly disk = new DiskWatch();
  private keeper?: Keeper;
  private turn: Promise<unknown> = Promise.resolve();

  get title() {
    const file = this.draft?.saved.file;
    return file ? fileName(file) : `Template ${this.draft?.template}`;
  }

  async start() {
    await this.showWelcome();
    const file = this.overview?.start_file;
    const kept = this.keeper?.ofThisTab();
    if (kept) await this.attempt("Not restored", () => this.load(kept.source, kept));
    else if (file) await this.open({ file });
  }

  keepDraft() {
    if (this.draft) this.keeper?.keep(this.draft.dirty ? this.draft.kept : null);
  }

  /** Goes with the draft to a server that was started anew. */
  continueAt(address: string) {
    const next = this.draft && addressWith(address.trim(), this.draft.kept);
    if (!next)
      return this.prompts.tell(
        "Not an editor's address",
        "Paste the whole address that shim_ctl gui printed.",
      );
    // This page stays as it is, in case nothing answers there.
    window.open(next, "_blank", "noopener");
  }

  showWelcome() {
    this.atWelcome = true;
    changed();
    return this.attempt("The templates and files cannot be listed", async () => {
      this.overview = await call("overview", {});
      this.keeper ??= new Keeper(this.overview.host);
    });
  }

  resume() {
    this.atWelcome = false;
    this.view.update({ wantedFocus: ACTIVE_TAB_ID });
  }

  dismissNotes() {
    this.notes = [];
    changed();
  }

  open(source: Source) {
    return this.attempt("Not opened", async () => {
      if (await this.mayLeave()) await this.load(source);
    });
  }

  openAnother() {
    return this.attempt("Not opened", async () => {
      if (!(await this.mayLeave())) return;
      const start = folderOf(this.draft?.saved.file ?? "");
      await this.withPath({ purpose: "open", start }, async (file) => {
        await this.load({ file });
        return true;
      });
    });
  }

  reload() {
    return this.attempt("Not reloaded", () => this.readAgain());
  }

  save() {
    return this.attempt("Not saved", () => this.saveInPlace());
  }

  saveAs() {
    return this.attempt("Not saved", () => this.saveElsewhere());
  }

  /** One at a time, so that a second Ctrl+S does not meet the first as a change on disk. */
  private attempt(failure: string, task: () => Promise<unknown>) {
    this.turn = this.turn
      .then(() => this.disk.paused(task))
      .catch((error) => this.prompts.tell(failure, messageOf(error)))
      .finally(changed);
    return this.turn;
  }

  /** The source as it is now, and the work that was kept for it, if any. */
  private async read(source: Source, carried?: Kept) {
    const opened = await call("open", source).catch((error) => {
      if (error instanceof Refusal) return error;
      throw error;
    });
    const named = "file" in source ? source.file : null;
    const file = opened instanceof Refusal ? named : opened.file;
    // The work of the draft that is being left was saved or given up.
    const place = file ? { file } : source;
    const isLeft = JSON.stringify(place) === JSON.stringify(this.draft?.kept.source);
    const kept = carried ?? (isLeft ? undefined : this.keeper?.of(place));
    if (!kept) {
      if (opened instanceof Refusal) throw opened;
      return { opened };
    }
    const unsaved = await call("open", { file, text: kept.text });
    if (!(opened instanceof Refusal)) return { opened, kept, unsaved };
    // The file is gone or damaged, so the draft is all that is left of it.
    const empty = await call("open", { file, text: "{}" });
    return { opened: { ...empty, notes: [opened.message] }, kept, unsaved };
  }

  private async load(source: Source, carried?: Kept) {
    const { opened, kept, unsaved } = await this.read(source, carried);
    this.keeper?.keep(kept ?? null);
    const template = "template" in source ? source.template : null;
    this.draft = new Draft(opened, template, (why) => this.prompts.tell("Not changed", why));
    if (kept) this.draft.restore(kept, unsaved);
    this.notes = this.draft.dirty ? [RESTORED, ...opened.notes] : opened.notes;
    this.view = new View();
    this.resume();
  }

  private async readAgain() {
    if (!this.draft?.saved.file) return;
    await this.draft.reload(this.draft.saved.file);
    this.notes = this.draft.saved.notes;
  }

  private async mayLeave() {
    await this.draft?.flush();
    if (!this.draft?.dirty) return true;
    const answer = await this.prompts.ask({
      title: "Unsaved changes",
      text: `${this.title} has changes that are not saved.`,
      answers: ["Save", "Discard changes"],
    });
    return answer === "Save" ? this.saveInPlace() : answer !== null;
  }

  /** Asks again, with the reason, until `use` takes a path or the user gives up. */
  private async withPath(request: PathRequest, use: (path: string) => Promise<boolean>) {
    for (let path; (path = await this.prompts.askPath(request)) !== null;) {
      request = { purpose: request.purpose, start: path };
      try {
        if (await use(path)) return true;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        request.error = error.message;
      }
    }
    return false;
  }

  private async saveInPlace() {
    if (this.draft?.saved.file) return this.write(this.draft.saved.file);
    const usual = this.overview?.default_file?.path;
    if (!usual) return this.saveElsewhere();
    const answer = await this.prompts.ask({
      title: "Save the template",
      text: `The template itself stays as it is. Unless told otherwise, a run reads the default config, ${usual}.`,
      answers: ["Save as the default config", "Save under another name…"],
    });
    if (answer === "Save as the default config") return this.write(usual);
    return answer !== null && this.saveElsewhere();
  }

  private saveElsewhere() {
    const start = this.draft?.saved.file ?? `${this.draft?.template}.json`;
    return this.withPath({ purpose: "save", start }, (target) => this.write(target));
  }

  /** False if the user chose not to. */
  private async write(target: string, overwrite = false): Promise<boolean> {
    if (!this.draft) return false;
    try {
      await this.draft.save(target, overwrite);
      this.notes = this.draft.saved.notes;
      return true;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (!error.failure.conflict) {
        this.view.showsProblems ||= gravest(this.draft.state.problems) === "error";
        throw error;
      }
      return error.failure.conflict === "exists" ? this.replace(target) : this.reconcile(target);
    }
  }

  private async replace(target: string) {
    const answer = await this.prompts.ask({
      title: "Replace the file?",
      text: `${target} exists already. If you replace it, a copy of it is kept.`,
      answers: ["Replace"],
    });
    return answer !== null && this.write(target, true);
  }

  private async reconcile(target: string) {
    const answer = await this.prompts.ask({
      title: "The file has changed on disk",
      text: `${target} has a change that this draft was not made from. Overwriting keeps a copy of it, and reloading can be undone.`,
      answers: ["Save as…", "Overwrite", "Reload"],
    });
    if (answer === "Overwrite") return this.write(target, true);
    if (answer === "Save as…") return this.saveElsewhere();
    if (answer === "Reload") await this.readAgain();
    return false;
  }
}
