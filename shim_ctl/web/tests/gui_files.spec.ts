// Opening, undoing and saving.
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { sourceDirectory } from "./build.js";
import { section } from "./fixtures.js";
import { enabled, expect, FILE, test } from "./gui_fixtures.js";

const config = (...plugins: object[]) => JSON.stringify({ Plugins: plugins });

test("a template is saved as the default config, and is then recent", async ({ page, gui }) => {
  await gui.start();
  await expect(section(page, "Default config")).toContainText("not created yet");
  await gui.button(/^io Trace file I\/O alone/).click();
  await expect(gui.sequence).toHaveText(["HostProfiler", "TraceAnalyzer"]);
  await gui.button("Save").click();
  await gui.answer("Save the template", "Save as the default config");
  await expect(gui.standing).toHaveText("Saved");
  expect(gui.ctl("config", "get", "GeneralSettings.apis").trim()).toBe("posix");

  await page.reload();
  await section(page, "Recent files").getByText("prof_config.json", { exact: true }).click();
  await expect(gui.sequence).toHaveText(["HostProfiler", "TraceAnalyzer"]);
});

test("the file dialog walks folders, and says why a file does not open", async ({ gui }) => {
  mkdirSync(join(gui.folder, "<b>mine"));
  gui.write("<b>mine/good.json", `\uFEFF${config(enabled("CallLogger"))}\r\n`);
  gui.write("<b>mine/broken.json", '{\n"Plugins": [}');
  await gui.start();
  await gui.button("Open…").click();
  await gui.named("option", "<b>mine").dblclick();
  await gui.named("option", "broken.json").dblclick();
  await expect(gui.named("dialog", "Open a config file")).toContainText("broken.json:2");
  await gui.named("option", "good.json").click();
  await gui.button("Open").click();
  await expect(gui.sequence).toHaveText(["CallLogger", "TraceAnalyzer"]);
  await expect(gui.standing).toHaveText("Saved");
});

test("every kind of change is one step to undo and redo", async ({ page, gui }) => {
  await gui.edit(enabled("HwTrace"), enabled("HostProfiler", { mode: "totals" }));
  await gui.button("JSON").click();
  const json = section(page, "JSON");
  const shown = async () => {
    await expect(json).toHaveAttribute("aria-busy", "false");
    return json.locator("pre").textContent();
  };
  const texts = [await shown()];
  const note = async () => texts.push(await shown());

  await gui.button("About HostProfiler").click();
  await gui.button("Restore Defaults").click();
  await note();
  await gui.checkbox("CallLogger").check();
  await note();
  await gui.sequence.first().click();
  await gui.button("Move down").click();
  await note();
  await gui.goTo("HwTrace", "Units", "Gaudi3");
  await gui.checkbox("Select All").check();
  await note();
  await gui.goTo("CallLogger");
  await gui.named("textbox", "file").pressSequentially("calls.log");
  await note();
  expect(new Set(texts).size).toBe(6);
  await gui.save();

  for (const text of texts.slice(0, -1).reverse()) {
    await page.keyboard.press("Control+z");
    expect(await shown()).toBe(text);
  }
  await expect(gui.button("Undo")).toBeDisabled();
  await expect(gui.standing).toHaveText("Unsaved changes");
  for (const text of texts.slice(1)) {
    await page.keyboard.press("Control+Shift+z");
    expect(await shown()).toBe(text);
  }
  await expect(gui.button("Redo")).toBeDisabled();
  await expect(gui.standing).toHaveText("Saved");
});

test("edits made faster than the server answers are all saved", async ({ page, gui }) => {
  await gui.edit(enabled("HostProfiler"));
  const release = await gui.hold("edit");
  await gui.checkbox("CallLogger").check();
  await gui.goTo("CallLogger");
  await gui.checkbox("entries").check();
  await gui.named("textbox", "file").pressSequentially("no");
  await page.keyboard.press("Control+z");
  await gui.named("spinbutton", "max_string").fill("12");
  await page.keyboard.press("Control+s");
  release();
  await expect(gui.standing).toHaveText("Saved");
  expect(JSON.parse(gui.read()).Plugins[0].values).toEqual({
    entries: { value: true },
    max_string: { value: 12 },
  });
});

test("Save as leaves the old file, and asks before it replaces another", async ({ page, gui }) => {
  const other = config(enabled("FaultInjector"));
  gui.write("other.json", other);
  await gui.edit(enabled("HostProfiler"));
  const before = gui.read();
  await gui.checkbox("CallLogger").check();
  await page.keyboard.press("Control+Shift+s");
  await gui.givePath("other.json");
  await gui.answer("Replace the file?", "Cancel");
  await expect(gui.named("option", "other.json")).toBeVisible();
  const release = await gui.hold("browse");
  await gui.givePath("nowhere/new.json");
  await expect(gui.named("dialog", "Save as")).toContainText("no such folder");
  await gui.givePath("new");
  release();
  await expect(gui.named("heading", "new.json")).toBeVisible();
  expect(gui.read("new.json")).toContain("CallLogger");
  expect([gui.read(), gui.read("other.json")]).toEqual([before, other]);

  await gui.button("Save as…").click();
  await gui.givePath("other.json");
  await gui.answer("Replace the file?", "Replace");
  await expect(page.getByRole("alert")).toContainText("other.json.bak");
  expect([gui.read("other.json"), gui.read("other.json.bak")]).toEqual([
    gui.read("new.json"),
    other,
  ]);
});

test("unsaved work is not left without a warning", async ({ page, gui }) => {
  await gui.edit(enabled("HostProfiler"));
  await gui.checkbox("CallLogger").check();
  const warning = page.waitForEvent("dialog");
  await page.evaluate(() => void setTimeout(() => location.reload()));
  expect((await warning).type()).toBe("beforeunload");
  await (await warning).dismiss();

  const leave = async (template: RegExp, answer: string) => {
    await gui.button("Welcome screen").click();
    await gui.button(template).click();
    await gui.answer("Unsaved changes", answer);
  };
  await leave(/^totals /, "Cancel");
  await gui.button(/^Back to/).click();
  await leave(/^totals /, "Save");
  await expect(gui.named("heading", "Template totals")).toBeVisible();
  expect(gui.read()).toContain("CallLogger");
  await gui.checkbox("FaultInjector").check();
  await leave(/^io /, "Discard changes");
  await expect(gui.checkbox("FaultInjector")).not.toBeChecked();
});

test("a file that changes on disk is announced, and not overwritten", async ({ page, gui }) => {
  const comeBack = () => page.evaluate(() => dispatchEvent(new Event("focus")));
  await gui.edit(enabled("HostProfiler"));
  await gui.checkbox("CallLogger").check();
  gui.ctl("config", "-c", FILE, "enable", "FaultInjector");
  const theirs = gui.read();
  await comeBack();
  await expect(page.getByRole("alert")).toContainText("changed on disk");
  await gui.button("Reload").click();
  await expect(gui.sequence).toHaveText(["FaultInjector", "HostProfiler", "TraceAnalyzer"]);
  await gui.button("Undo").click();
  await expect(gui.sequence).toHaveText(["CallLogger", "HostProfiler", "TraceAnalyzer"]);

  gui.write(FILE, `${theirs}\n`);
  await gui.button("Save").click();
  await expect(gui.named("dialog", "The file has changed on disk")).toBeVisible();
  expect(gui.read()).toBe(`${theirs}\n`);
  await gui.answer("The file has changed on disk", "Overwrite");
  await expect(gui.standing).toHaveText("Saved");
  expect(gui.read()).toContain("CallLogger");
  expect(gui.read(`${FILE}.bak`)).toBe(`${theirs}\n`);

  rmSync(join(gui.folder, FILE));
  await comeBack();
  await expect(page.getByRole("alert").first()).toContainText("removed");
});

test("a file that the vendor's tool wrote keeps its meaning", async ({ gui }) => {
  const source = join(sourceDirectory, "../shared/data/configs/01-tool-written-nics-gaudi3.json");
  test.skip(!existsSync(source), "there is no folder ../shared");
  const meaning = () => [
    gui.ctl("chain", "-c", FILE),
    ...["GeneralSettings", "HostProfiler", "HwTrace"].map((name) => gui.stored(name)),
  ];
  await gui.start("-c", gui.write(FILE, readFileSync(source)));
  const before = meaning();
  await gui.goTo("HwTrace", "Units", "Gaudi3", "NIC");
  await expect(gui.checkbox("Select All")).toBeChecked();
  await gui.checkbox("D1_NIC5_CS_DBG").uncheck();
  await gui.save();
  expect(meaning()).not.toEqual(before);
  await gui.button("Undo").click();
  await gui.save();
  expect(meaning()).toEqual(before);
  expect(JSON.parse(gui.read())).toEqual(JSON.parse(readFileSync(source, "utf8")));
});
