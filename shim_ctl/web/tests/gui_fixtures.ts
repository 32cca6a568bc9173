// The real editor in a scratch home. Every test also checks that its page asks no other server.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { test as base, expect as baseExpect, type Locator } from "@playwright/test";
import { built } from "./build.js";
import { Sandbox, section, watch } from "./fixtures.js";

/** Each edit starts a process, which a loaded machine may hold up. */
export const expect = baseExpect.configure({ timeout: 30_000 });

export const FILE = "config.json";

export const enabled = (name: string, values?: object) => ({ name, enable: true, values });

type Role = Parameters<Locator["getByRole"]>[0];

export class Gui extends Sandbox {
  address = "";
  readonly addresses: string[] = [];
  private server?: ChildProcess;

  /** Puts a test's plugin where a user would put theirs. */
  install(library: string) {
    const folder = join(this.folder, ".habana/plugins");
    mkdirSync(folder, { recursive: true });
    copyFileSync(built(library), join(folder, basename(library)));
  }

  async start(...flags: string[]) {
    await this.serve(...flags);
    await this.page.goto(this.address);
  }

  async serve(...flags: string[]) {
    const server = spawn(built("bin/shim_ctl"), ["gui", "--no-browser", ...flags], {
      cwd: this.folder,
      env: { PATH: process.env.PATH, HOME: this.folder },
    });
    this.server = server;
    let said = "";
    server.stderr.on("data", (text) => (said += text));
    this.address = await new Promise((resolve, reject) => {
      createInterface(server.stdout).once("line", resolve);
      server.once("close", () => reject(new Error(said)));
    });
    this.addresses.push(this.address);
  }

  /** Also awaits the requests' processes, which outlive the server and share its stderr. */
  async stop() {
    if (this.server?.kill()) await once(this.server, "close");
  }

  /** Keeps an operation's requests waiting until the result is called, as a slow tunnel would. */
  async hold(operation: string) {
    let release = () => {};
    const held = new Promise<void>((resolve) => (release = resolve));
    await this.page.route(`**/api/${operation}`, (route) => held.then(() => route.continue()));
    return release;
  }

  /** Opens FILE with these entries. */
  async edit(...plugins: object[]) {
    await this.start("-c", this.write(FILE, JSON.stringify({ Plugins: plugins })));
    await expect(this.standing).toHaveText("Saved");
  }

  async save() {
    await expect(this.standing).toHaveText("Unsaved changes");
    await this.page.keyboard.press("Control+s");
    await expect(this.standing).toHaveText("Saved");
  }

  read(name = FILE) {
    return readFileSync(join(this.folder, name), "utf8");
  }

  /** What shim_ctl reads for NAME.FIELD. */
  stored(field: string, file = FILE) {
    return this.ctl("config", "-c", file, "get", field).trim();
  }

  named(role: Role, name: string | RegExp) {
    return this.page.getByRole(role, { name, exact: true });
  }

  button(name: string | RegExp) {
    return this.named("button", name);
  }

  checkbox(name: string) {
    return this.named("checkbox", name);
  }

  tab(name: string) {
    return this.named("tab", new RegExp(`^${name}`));
  }

  group(name: string) {
    return this.named("treeitem", name);
  }

  field(path: string) {
    return this.page.locator(`[data-path="${path}"]`);
  }

  /** Clicks a tab, and then each group. */
  async goTo(tab: string, ...groups: string[]) {
    await this.tab(tab).click();
    for (const name of groups) await this.group(name).click();
  }

  answer(title: string, button: string) {
    return this.named("dialog", title).getByRole("button", { name: button, exact: true }).click();
  }

  /** For the file dialog, whose box has the focus. */
  async givePath(path: string) {
    await this.named("textbox", "Name or path").fill(path);
    await this.page.keyboard.press("Enter");
  }

  get standing() {
    return this.named("group", "Loaded file").getByRole("status");
  }

  get sequence() {
    return this.named("listbox", "Sequence").getByRole("option").locator("b");
  }

  get pane() {
    return section(this.page, "Fields");
  }

  get search() {
    return this.page.getByRole("searchbox");
  }
}

/** What Chromium logs when the server refuses a request, or is stopped before or within a reply. */
const REFUSAL =
  /^Failed to load resource: .*(status of 40[03]|ERR_(CONNECTION|EMPTY_RESPONSE|CONTENT_LENGTH))/;

export const test = base.extend<{ gui: Gui }>({
  gui: async ({ page }, use) => {
    base.skip(!existsSync(built("libexec/shim/shim_gui")), "the GUI is not built");
    const gui = new Gui(page);
    const problems = watch(page, (url) => gui.addresses.some((one) => url.startsWith(one)));
    await use(gui);
    const seen = problems.filter((problem) => !REFUSAL.test(problem));
    await gui.stop();
    rmSync(gui.folder, { recursive: true });
    expect(seen).toEqual([]);
  },
});
