// A plugin's tab: its widgets, the search, and the units of its tree.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { section } from "./fixtures.js";
import { enabled, expect, test, type Gui } from "./gui_fixtures.js";

const MIXED = { indeterminate: true };

/** The paths of the units that the saved file switches, below a group of HwTrace. */
function switched(gui: Gui, group: string) {
  const paths = (node: object, path: string): string[] =>
    "value" in node
      ? [`${path.slice(1).replace(/\.?enable$/, "")}=${node.value}`]
      : Object.entries(node).flatMap(([key, inner]) => paths(inner, `${path}.${key}`));
  const units = JSON.parse(gui.read()).Plugins[0].values.archProfileUnits;
  return paths(
    group.split(".").reduce((node, key) => node[key], units),
    "",
  ).sort();
}

test("each kind of field has its widget, and what it sets is saved", async ({ page, gui }) => {
  mkdirSync(join(gui.folder, "runs"));
  await gui.edit(enabled("FaultInjector"), enabled("CallLogger"));
  await gui.goTo("FaultInjector");
  await gui.named("textbox", "Add to functions").click();
  await page.keyboard.type("read\nopen\nwrite");
  await gui.button("Remove open").click();
  await gui.named("spinbutton", "delay_us").fill("41");
  await page.keyboard.press("ArrowUp");
  await gui.named("spinbutton", "seed").fill("9007199254740993");
  await gui.named("slider", "fail_share").fill("0.25");
  await expect(gui.named("spinbutton", "fail_share")).toHaveValue("0.25");
  await gui.named("combobox", "errno").selectOption("ENOSPC");
  await gui.goTo("CallLogger");
  await gui.checkbox("entries").check();
  await gui.named("textbox", "file").fill("calls.log");
  await gui.goTo("TraceAnalyzer");
  await gui.checkbox("summary").uncheck();
  await gui.checkbox("mpi").check();
  await gui.checkbox("io").check();
  await gui.goTo("GeneralSettings");
  await gui.button("Browse for outdir").click();
  await gui.named("option", "runs").click();
  await gui.button("Choose").click();
  await gui.save();

  const expected = {
    "FaultInjector.functions": "read,write",
    "FaultInjector.delay_us": "42",
    "FaultInjector.seed": "9007199254740993",
    "FaultInjector.fail_share": "0.25",
    "FaultInjector.errno": "ENOSPC",
    "CallLogger.entries": "true",
    "CallLogger.file": "calls.log",
    "GeneralSettings.outdir": join(gui.folder, "runs"),
  };
  for (const [field, value] of Object.entries(expected)) expect(gui.stored(field)).toBe(value);
  expect(gui.stored("TraceAnalyzer.show")).toBe("mpi,io");
  await gui.goTo("FaultInjector");
  await expect(gui.named("spinbutton", "seed")).toHaveValue("9007199254740993");
});

test("a change is marked all the way up, and shows in the JSON", async ({ page, gui }) => {
  await gui.edit(enabled("HostProfiler"));
  await gui.goTo("HostProfiler");
  await gui.button("JSON").click();
  const json = section(page, "JSON").locator("pre");
  const marked = [gui.field("output.csv"), gui.group("Merged files"), gui.tab("HostProfiler")];
  const marks = marked.map((part) => part.getByRole("img", { name: "changed" }));
  await gui.checkbox("csv").check();
  for (const mark of marks) await expect(mark).toBeVisible();
  await expect(json).toContainText('"csv"');
  await gui.button("Reset csv to false").click();
  for (const mark of marks) await expect(mark).toBeHidden();
  await expect(json).not.toContainText('"csv"');

  await gui.checkbox("json").check();
  await expect(json).toContainText('"json"');
  const shown = await json.textContent();
  await gui.save();
  expect(gui.read()).toBe(shown);
});

test("a wrong value has its error at the field, and is not saved", async ({ page, gui }) => {
  await gui.edit(enabled("CallLogger"), enabled("HwTrace"));
  const before = gui.read();
  await gui.goTo("HwTrace");
  await gui.named("textbox", "invocationsRange").fill("3-1");
  await expect(gui.field("generalOptions.invocationsRange")).toContainText(/error: .*3-1/);
  await gui.button("Reset invocationsRange to 1-2").click();

  await gui.goTo("CallLogger");
  const box = gui.named("spinbutton", "max_string");
  await box.fill("5000");
  await expect(box).toHaveAttribute("aria-invalid", "true");
  await expect(gui.field("max_string")).toContainText(/error: .*1024/);
  await page.keyboard.press("Control+s");
  await expect(gui.named("dialog", "Not saved")).toContainText("max_string");
  await gui.answer("Not saved", "OK");
  expect(gui.read()).toBe(before);

  await gui.goTo("Plugins");
  await gui.named("list", "Problems").getByRole("button").click();
  await expect(box).toBeFocused();
  await gui.button("1 error").click();
  await expect(gui.named("list", "Problems")).toBeHidden();
  await box.fill("50");
  await expect(page.getByText("No problems")).toBeVisible();
  await gui.save();
});

test("the search finds groups, fields and options in any case", async ({ page, gui }) => {
  await gui.edit(enabled("HwTrace"), enabled("FaultInjector"));
  await gui.goTo("HwTrace");
  const groups = page.getByRole("treeitem");
  await gui.search.fill("hd3_mme");
  await expect(groups).toHaveText(["HwTrace", "Units", "Gaudi3", "MME", "HD3_MME"]);
  await gui.search.fill("PERRECIPE");
  await expect(gui.pane.locator(".field label")).toHaveText(["perRecipe"]);
  await gui.search.fill("each COPY");
  await expect(gui.pane.locator(".field label")).toHaveText(["profilePhase"]);
  await expect(gui.pane.locator("mark")).toHaveText("each copy");
  await gui.search.fill("enospc");
  await expect(gui.pane).toContainText("Nothing here matches");
  await gui.button("1 in FaultInjector").click();
  await expect(gui.pane.locator(".field label")).toHaveText(["errno"]);
});

test("advanced fields and groups wait for their switch", async ({ gui }) => {
  await gui.edit(enabled("HwTrace"));
  await gui.goTo("HwTrace");
  const advanced = gui.named("switch", "Show advanced");
  await expect(gui.field("generalOptions.arch")).toBeVisible();
  await expect(gui.field("generalOptions.chipFile")).toBeHidden();
  await advanced.check();
  await expect(gui.field("generalOptions.chipFile")).toBeVisible();
  await advanced.uncheck();
  await gui.search.fill("bmonParams");
  await expect(gui.group("bmonParams")).toHaveCount(0);
  await gui.button("4 hidden as advanced").click();
  await expect(gui.group("bmonParams")).toHaveCount(4);
});

test("units selected with Ctrl and Shift share their common fields", async ({ gui }) => {
  await gui.edit(enabled("HwTrace"));
  await gui.goTo("HwTrace", "Units", "Gaudi3", "MME", "HD1_MME");
  const enable = gui.checkbox("enable");
  await gui.group("HD3_MME").click({ modifiers: ["Shift"] });
  await gui.group("HD6_MME").click({ modifiers: ["Control"] });
  await gui.group("HD2_MME").click({ modifiers: ["Control"] });
  await expect(gui.pane).toContainText("HD1_MME, HD3_MME, HD6_MME");
  await enable.uncheck();
  await gui.group("HD0_MME").click({ modifiers: ["Control"] });
  await expect(enable).toBeChecked(MIXED);
  await gui.save();
  expect(switched(gui, "gaudi3.MME")).toEqual(["HD1_MME=false", "HD3_MME=false", "HD6_MME=false"]);
  await enable.click();
  await expect(gui.group("HD6_MME")).toBeChecked();

  await gui.named("switch", "Show advanced").check();
  await gui.group("CS").click();
  await expect(gui.named("spinbutton", "Gaudi3CSAdvancedProfiling")).toBeVisible();
  await gui.group("NIC").click({ modifiers: ["Control"] });
  await expect(gui.pane.locator(".field label")).toHaveText(["enable"]);
});

test("a number that differs among the selected is set for them all", async ({ gui }) => {
  await gui.edit(enabled("HwTrace"));
  await gui.goTo("HwTrace");
  await gui.named("switch", "Show advanced").check();
  await gui.search.fill("capture_window");
  const box = gui.named("spinbutton", "capture_window");
  await gui.group("DCORE0_HMMU0_CS").click();
  await box.fill("5");
  await gui.group("DCORE1_HMMU0_CS").click({ modifiers: ["Control"] });
  await expect(box).toHaveValue("");
  await expect(box).toHaveAttribute("placeholder", "Different values");
  await box.fill("7");
  await gui.save();
  expect(switched(gui, "gaudi2.HMMU")).toEqual([
    "DCORE0_HMMU0_CS.bmonParams.capture_window=7",
    "DCORE1_HMMU0_CS.bmonParams.capture_window=7",
  ]);
});

test("Select All reaches hidden switches, and Select All Displayed does not", async ({ gui }) => {
  await gui.edit(enabled("HwTrace"));
  await gui.goTo("HwTrace", "General");
  await expect(gui.checkbox("perRecipe")).toBeVisible();
  await expect(gui.checkbox("Select All")).toBeHidden();
  await gui.goTo("HwTrace", "Units", "Gaudi3", "NIC");
  await gui.search.fill("d1_nic");
  await gui.checkbox("Select All Displayed").check();
  await expect(gui.checkbox("Select All")).toBeChecked(MIXED);
  await gui.save();
  expect(switched(gui, "gaudi3.NIC")).toEqual(
    [0, 1, 2, 3, 4, 5].map((number) => `D1_NIC${number}_CS_DBG=true`),
  );
  await gui.checkbox("Select All").check();
  await gui.save();
  expect(switched(gui, "gaudi3.NIC")).toHaveLength(13);
});

test("the context menu switches a unit or its siblings, resets and undoes", async ({ gui }) => {
  await gui.edit(enabled("HwTrace"));
  await gui.goTo("HwTrace", "Units", "Gaudi3", "CS");
  const choose = async (unit: string, item: string, expected: string) => {
    await gui.group(unit).click({ button: "right" });
    await gui.named("menuitem", item).click();
    for (const [index, sign] of [...expected].entries()) {
      await expect(gui.group(`D${index}_CS`)).toBeChecked({ checked: sign === "+" });
    }
  };
  await choose("D1_CS", "Disable", "+-++");
  await choose("D2_CS", "Disable all siblings", "----");
  await choose("D3_CS", "Enable", "---+");
  await gui.save();
  expect(switched(gui, "gaudi3.CS")).toEqual(["D0_CS=false", "D1_CS=false", "D2_CS=false"]);
  await choose("D0_CS", "Enable all siblings", "++++");
  await choose("D1_CS", "Undo changes", "+-++");
  await choose("CS", "Undo changes", "---+");
  await choose("D0_CS", "Reset to default", "+--+");
  await choose("CS", "Reset to default", "++++");

  await gui.checkbox("D2_CS").click({ button: "right" });
  await gui.named("menuitem", "Disable").click();
  await expect(gui.group("D2_CS")).not.toBeChecked();
});
