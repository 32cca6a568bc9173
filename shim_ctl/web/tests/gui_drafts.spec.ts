// Work is not lost: neither the draft, nor another's change to the file.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { enabled, expect, FILE, test } from "./gui_fixtures.js";

const WITH_LOGGER = ["CallLogger", "HostProfiler", "TraceAnalyzer"];
const CHANGED = "The file has changed on disk";

test.beforeEach(async ({ page, gui }) => {
  page.on("dialog", (dialog) => dialog.accept());
  await gui.edit(enabled("HostProfiler"));
  await gui.checkbox("CallLogger").check();
  await expect(gui.sequence).toHaveText(WITH_LOGGER);
});

test("a draft comes back after a reload, until it is saved or given up", async ({ page, gui }) => {
  await page.reload();
  await expect(gui.sequence).toHaveText(WITH_LOGGER);
  await expect(page.getByRole("alert")).toContainText("unsaved changes are back");
  await gui.save();
  await gui.checkbox("FaultInjector").check();
  await gui.button("Welcome screen").click();
  await gui.button(/^io /).click();
  await gui.answer("Unsaved changes", "Discard changes");
  await expect(gui.named("heading", "Template io")).toBeVisible();
  await page.reload();
  await expect(gui.standing).toHaveText("Saved");
  await expect(gui.sequence).toHaveText(WITH_LOGGER);

  await gui.button("Welcome screen").click();
  await gui.button(/^io /).click();
  await gui.checkbox("FaultInjector").check();
  await page.reload();
  await expect(gui.named("heading", "Template io")).toBeVisible();
  await expect(gui.checkbox("FaultInjector")).toBeChecked();
});

test("edits without a server are in the download, and outlive a restart", async ({ page, gui }) => {
  await gui.stop();
  await gui.checkbox("FaultInjector").check();
  await gui.checkbox("CallLogger").uncheck();
  await gui.goTo("FaultInjector");
  await gui.named("spinbutton", "seed").fill("9007199254740993");
  await expect(page.getByText("3 changes not checked yet")).toBeVisible();
  await expect(page.getByText("No problems")).toBeHidden();
  const download = page.waitForEvent("download");
  await gui.button("Download the JSON").click();
  gui.write("download.json", readFileSync(await (await download).path()));

  await page.evaluate(() => sessionStorage.clear()); // as in a new tab
  await gui.start("-c", FILE, "--port", new URL(gui.address).port);
  await gui.save();
  for (const file of [FILE, "download.json"]) {
    expect(gui.stored("FaultInjector.seed", file)).toBe("9007199254740993");
    const { Plugins } = JSON.parse(gui.read(file));
    expect(Plugins).toContainEqual(
      expect.objectContaining({ name: "FaultInjector", enable: true }),
    );
    expect(Plugins).toContainEqual(expect.objectContaining({ name: "CallLogger", enable: false }));
  }
});

test("a draft goes on at a server with another port", async ({ page, gui }) => {
  await gui.stop();
  await gui.checkbox("FaultInjector").check();
  await gui.serve();
  await gui.named("textbox", "New address").fill(new URL(gui.address).origin);
  await gui.button("Continue there").click();
  await gui.answer("Not an editor's address", "OK");
  await gui.named("textbox", "New address").fill(gui.address);
  const opening = page.context().waitForEvent("page");
  await gui.button("Continue there").click();
  const next = await opening;
  await expect(next.getByText("Unsaved changes", { exact: true })).toBeVisible();
  await next.getByRole("button", { name: "Save", exact: true }).click();
  await expect.poll(() => gui.read()).toMatch(/CallLogger.*FaultInjector/s);
  expect(next.url()).toBe(gui.address);
});

test("undoing a reload does not erase the other change unasked", async ({ page, gui }) => {
  gui.ctl("config", "-c", FILE, "enable", "FaultInjector");
  const theirs = gui.read();
  await page.evaluate(() => dispatchEvent(new Event("focus")));
  await gui.button("Reload").click();
  await expect(gui.checkbox("FaultInjector")).toBeChecked();
  await gui.button("Undo").click();
  await gui.button("Save").click();
  await gui.answer(CHANGED, "Overwrite");
  await expect(gui.standing).toHaveText("Saved");
  expect(gui.read(`${FILE}.bak`)).toBe(theirs);
  await gui.checkbox("HwTrace").check();
  await gui.save();
  expect(existsSync(join(gui.folder, `${FILE}.bak2`))).toBe(false);
});

for (const [what, theirs] of [
  ["another config", '{"Plugins": []}'],
  ["no JSON", '{"Plugins": ['],
]) {
  test(`a file that has become ${what} is replaced with a question and a copy`, async ({
    page,
    gui,
  }) => {
    gui.write(FILE, theirs);
    await page.reload();
    await expect(gui.sequence).toHaveText(WITH_LOGGER);
    await gui.button("Save").click();
    await gui.answer(CHANGED, "Overwrite");
    await expect(gui.standing).toHaveText("Saved");
    expect(gui.read()).toContain("CallLogger");
    expect(gui.read(`${FILE}.bak`)).toBe(theirs);
  });
}

test("a damaged file is mended only under a config's name", async ({ page, gui }) => {
  const file = join(gui.folder, gui.write("notes.txt", "mine"));
  const data = { file, target: file, text: "{}", revision: null, overwrite: true };
  const reply = await page.request.post(`${gui.address}api/save`, { data });
  expect((await reply.json()).error).toContain("must end in .json");
  expect(gui.read("notes.txt")).toBe("mine");
});

test("a save that takes long says so", async ({ gui }) => {
  const release = await gui.hold("save");
  await gui.button("Save").click();
  await expect(gui.standing).toHaveText("Saving…");
  release();
  await expect(gui.standing).toHaveText("Saved");
});
