// The selection of plugins, and their sequence.
import { spawnSync } from "node:child_process";
import { built } from "./build.js";
import { fact, section } from "./fixtures.js";
import { enabled, expect, FILE, test } from "./gui_fixtures.js";

const ADAPTER = built("tests/fixtures/libshim_sample.so");
const NO_ANALYZER = { name: "TraceAnalyzer", enable: false };
const probes = (...names: string[]) =>
  names.map((name) => ({ ...enabled(name), lib: built("tests/fixtures/libprobe.so") }));

test("plugins are enabled, described, and restored to their defaults", async ({ page, gui }) => {
  await gui.edit(enabled("HostProfiler", { mode: "totals", start_disabled: true }));
  await gui.checkbox("CallLogger").check();
  await expect(gui.sequence).toHaveText(["CallLogger", "HostProfiler", "TraceAnalyzer"]);
  await gui.checkbox("TraceAnalyzer").uncheck();
  await expect(page.getByRole("tab")).toHaveText([
    "Plugins",
    "GeneralSettings",
    "CallLogger",
    "HostProfiler",
  ]);

  await gui.button("About HostProfiler").click();
  const information = section(page, "Plugin information");
  await expect(information).toContainText("Times every host call.");
  await expect(fact(information, "Library")).toHaveText(/libhost_profiler\.so$/);
  await expect(fact(information, "Settings")).toHaveText("2 changed values");
  await gui.button("Restore Defaults").click();
  await expect(fact(information, "Settings")).toHaveText("All at their defaults");

  await gui.button("Configure FaultInjector").click();
  await expect(gui.tab("FaultInjector")).toContainText("off");
  await gui.button("Enable it").click();
  await gui.save();
  expect(gui.stored("HostProfiler.mode")).toBe("trace");
  expect(gui.ctl("chain", "-c", FILE)).toMatch(/CallLogger.*FaultInjector.*HostProfiler/s);
});

test("the sequence changes by arrows and by dragging, one or several at once", async ({ gui }) => {
  await gui.edit(...probes("A", "B", "C", "D"), NO_ANALYZER);
  const row = (name: string) => gui.sequence.filter({ hasText: name }).locator("..");
  const expectOrder = (order: string) => expect(gui.sequence).toHaveText([...order]);
  const drag = (name: string, onto: string, y: number) =>
    row(name).dragTo(row(onto), { targetPosition: { x: 80, y } });

  await row("B").click();
  await gui.button("Move up").click();
  await expectOrder("BACD");
  await expect(gui.button("Move up")).toBeDisabled();
  await row("C").click({ modifiers: ["Control"] });
  await gui.button("Move down").click();
  await expectOrder("ABDC");
  await drag("C", "A", 4);
  await expectOrder("BCAD");
  await drag("A", "D", 34);
  await expectOrder("BCDA");
  await row("C").click({ modifiers: ["Shift"] });
  await gui.button("Move up").click();
  await expectOrder("CDAB");
  await gui.button("Undo").click();
  await expectOrder("BCDA");
});

test("a chain reordered and saved is the order of a real run", async ({ gui }) => {
  const hooksOfRun = () =>
    spawnSync(
      built("bin/shim_ctl"),
      ["run", "-c", FILE, "--adapter", ADAPTER, "--", built("tests/fixtures/calls"), "print"],
      { cwd: gui.folder, env: { HOME: gui.folder }, encoding: "utf8" },
    ).stderr.match(/\w: e(nter|xit)/g);

  await gui.edit(...probes("A", "B", "C"));
  expect(hooksOfRun()?.join()).toBe("A: enter,B: enter,C: enter,C: exit,B: exit,A: exit");
  await gui.sequence.nth(2).dragTo(gui.sequence.first(), { targetPosition: { x: 9, y: 0 } });
  await gui.save();
  expect(hooksOfRun()?.join()).toBe("C: enter,A: enter,B: enter,B: exit,A: exit,C: exit");
});

test("an order against a scheme's advice is pointed out, and mended", async ({ gui }) => {
  await gui.edit(enabled("CallLogger"), enabled("HostProfiler"), NO_ANALYZER);
  const advice = gui.named("group", "Ordering advice");
  await expect(advice).toBeHidden();
  await gui.sequence.first().click();
  await gui.button("Move down").click();
  await expect(advice).toContainText("the times that it measures include that plugin's");
  await gui.button("Use the advised order").click();
  await expect(gui.sequence).toHaveText(["CallLogger", "HostProfiler"]);
  await expect(advice).toBeHidden();
});

test("a plugin that this machine lacks is explained, and its entry kept", async ({ page, gui }) => {
  const absent = { ...enabled("Absent", { depth: { value: 3 } }), lib: "libabsent.so" };
  await gui.edit(absent);
  await gui.button("About Absent").click();
  await expect(section(page, "Plugin information")).toContainText(/error: .*libabsent\.so/);
  await gui.checkbox("CallLogger").check();
  await gui.save();
  expect(JSON.parse(gui.read()).Plugins).toContainEqual(absent);
});

test("a third party's plugin appears, and its text stays text", async ({ page, gui }) => {
  const expectNoMarkup = () =>
    expect(page.locator("body :is(img, script, a, i, u), main h1")).toHaveCount(0);
  gui.install("tests/fixtures/libawkward.so");
  await gui.edit(enabled("CallLogger"));
  await gui.checkbox("Awkward").check();
  const information = section(page, "Plugin information");
  await expect(information).toContainText(`<img src=x onerror="document.title='run'"> & 'quotes'`);
  await expect(fact(information, "Version")).toHaveText("<i>1</i>");
  await expect(fact(information, "Order")).toContainText("<script>document.title='run'</script>");
  await expectNoMarkup();

  await gui.goTo("Awkward");
  const text = gui.named("textbox", "<b>Text</b>");
  await expect(text).toHaveValue(`"><img src=x>`);
  await expect(text).toHaveAccessibleDescription(`</p><a href="x">&amp;</a>`);
  const typed = `</pre><img src=x> "\\n" $(id) é😀`;
  await text.fill(typed);
  await gui.named("spinbutton", "__proto__").fill("2");
  await gui.named("combobox", "constructor").selectOption({ index: 1 });
  await gui.checkbox("<h1>Group</h1>").check();
  await expect(gui.pane).toContainText("<u>nothing</u> reads it");
  await gui.button("JSON").click();
  await gui.search.fill("<");
  await expect(gui.field("constructor")).toContainText("</option><i>Odd</i>");
  await gui.save();
  await expectNoMarkup();
  await expect(page).toHaveTitle(`${FILE} · Shim configuration`);
  expect(gui.stored("Awkward.text")).toBe(typed);
  expect(gui.stored("Awkward.__proto__")).toBe("2");
  expect(gui.stored("Awkward.constructor")).toBe(`"'<u>`);
});
