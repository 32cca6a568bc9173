// Real runs in a scratch folder, and their reports in a page that must stay quiet and offline.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { built } from "./build.js";

export class Sandbox {
  readonly folder = mkdtempSync(join(tmpdir(), "shim-web-"));

  constructor(protected readonly page: Page) {}

  write(name: string, content: string | Buffer) {
    writeFileSync(join(this.folder, name), content);
    return name;
  }

  /** For a command that must succeed. Gives its standard output. */
  run(command: string[], variables: Record<string, string> = {}) {
    const { status, stdout, stderr } = spawnSync(command[0], command.slice(1), {
      cwd: this.folder,
      env: { PATH: process.env.PATH, HOME: this.folder, ...variables },
      encoding: "utf8",
      maxBuffer: Infinity,
      timeout: 60_000,
    });
    expect(status, stderr).toBe(0);
    return stdout;
  }

  ctl(...words: string[]) {
    return this.run([built("bin/shim_ctl"), ...words]);
  }

  /** Gives the folder of runs. */
  record(program: string[], flags: string[] = []) {
    this.ctl("run", "-o", "runs", ...flags, "--", ...program);
    return "runs";
  }

  json(input: string) {
    return JSON.parse(this.ctl("report", input, "--json"));
  }

  async open(input: string, ...flags: string[]) {
    this.ctl("report", input, "--html", "report.html", ...flags);
    await this.page.goto(pathToFileURL(join(this.folder, "report.html")).href);
    await expect(this.page.getByRole("heading", { name: "Trust" })).toBeVisible();
  }
}

/** Collects the page's errors, and its requests for anything that `isOwn` does not know. */
export function watch(page: Page, isOwn: (url: string) => boolean) {
  const problems: string[] = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("request", (request) => {
    if (!request.url().startsWith("data:") && !isOwn(request.url())) problems.push(request.url());
  });
  return problems;
}

export const test = base.extend<{ box: Sandbox }>({
  box: async ({ page }, use) => {
    const problems = watch(page, (url) => /^file:.*report\.html$/.test(url));
    const box = new Sandbox(page);
    await use(box);
    rmSync(box.folder, { recursive: true });
    expect(problems).toEqual([]);
  },
});

export const section = (page: Page, name: string) =>
  page.getByRole("region", { name, exact: true });

export const firstCells = (table: Locator) => table.locator("tbody > tr > td:first-child");

/** The value beside a label, in tiles and lists of facts. */
export const fact = (scope: Locator, label: string) => scope.locator(`dt:text-is("${label}") + dd`);

/** A slice of a Chrome trace, with times in µs. */
export const slice = (name: string, ts: number, dur: number, more: object = {}) => ({
  ph: "X",
  cat: "cpu_op",
  pid: 1,
  tid: 1,
  name,
  ts,
  dur,
  ...more,
});

export const trace = (traceEvents: object[]) => JSON.stringify({ traceEvents });
