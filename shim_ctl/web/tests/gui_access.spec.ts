// The editor without a mouse, in the dark, and in a narrow window.
import type { Locator } from "@playwright/test";
import { enabled, expect, test } from "./gui_fixtures.js";

test("the keyboard alone goes from a template to a saved file", async ({ page, gui }) => {
  const press = async (keys: string) => {
    for (const key of keys.split(" ")) await page.keyboard.press(key);
  };
  const tabTo = async (target: Locator, key = "Tab") => {
    const hasFocus = () => target.evaluate((element) => element === document.activeElement);
    for (let presses = 0; presses < 200 && !(await hasFocus()); presses++) await press(key);
    await expect(target).toBeFocused();
  };

  await gui.start();
  await tabTo(gui.button(/^default /));
  await press("Enter");
  await expect(gui.tab("Plugins")).toBeFocused();
  await press("Tab Home");
  await tabTo(gui.checkbox("DeviceTrace"), "ArrowDown");
  await press("Space");
  await tabTo(gui.named("listbox", "Sequence"));
  await press("Home Alt+ArrowDown");
  await expect(gui.sequence).toHaveText(["HostProfiler", "HwTrace", "TraceAnalyzer"]);

  await tabTo(gui.tab("Plugins"), "Shift+Tab");
  await press("End ArrowLeft Control+f");
  await expect(gui.search).toBeFocused();
  await page.keyboard.type("gaudi3");
  await tabTo(page.getByRole("tree"));
  await press("End ArrowRight End ArrowRight ArrowRight Shift+ArrowDown Space");
  await expect(gui.group("CPU")).toBeChecked();
  await press("End Shift+F10");
  await expect(gui.named("menuitem", "Enable")).toBeFocused();
  await press("Enter");
  await expect(gui.group("PSOC")).toBeChecked();
  await press("ArrowLeft Enter");
  await expect(gui.pane).toBeFocused();
  await tabTo(gui.checkbox("enable"));
  await press("Space Control+Shift+s");
  await expect(gui.named("textbox", "Name or path")).toBeFocused();
  await press("Escape");
  await expect(gui.checkbox("enable")).toBeFocused();
  await press("Control+Shift+s");
  await expect(gui.named("textbox", "Name or path")).toBeFocused();
  await page.keyboard.type("keys.json\n");
  await expect(gui.standing).toHaveText("Saved");

  const units = ["enable", "CPU.enable", "MMU.enable", "PCIE.enable", "PSOC.enable"].map((path) =>
    gui.stored(`HwTrace.archProfileUnits.gaudi3.GENERAL_UNITS.${path}`, "keys.json"),
  );
  expect(units).toEqual(["true", "true", "true", "false", "true"]);
});

test("the keyboard selects scattered units, and all siblings", async ({ page, gui }) => {
  await gui.edit(enabled("HwTrace"));
  await gui.goTo("HwTrace", "Units", "Gaudi3", "CS", "D0_CS");
  for (const key of ["ArrowDown", "ArrowDown", "Space"])
    await page.keyboard.press(`Control+${key}`);
  await expect(gui.pane).toContainText("common to D0_CS, D2_CS.");
  await page.keyboard.press("Control+a");
  await expect(gui.pane).toContainText("common to D0_CS, D1_CS, D2_CS, D3_CS.");
});

test("the theme follows the system, and its button", async ({ page, gui }) => {
  const body = page.locator("body");
  const [light, dark] = [/^rgb\(2\d\d, 2\d\d, 2\d\d\)/, /^rgb\(\d\d, \d\d, \d\d\)/];
  await page.emulateMedia({ colorScheme: "dark" });
  await gui.edit();
  await expect(body).toHaveCSS("background-color", dark);
  await expect(body).toHaveCSS("color", light);
  await gui.button("Light theme").click();
  await expect(body).toHaveCSS("background-color", light);
  await expect(body).toHaveCSS("color", dark);
});

test("every screen fits a narrow window", async ({ page, gui }) => {
  await page.setViewportSize({ width: 420, height: 760 });
  const html = page.locator("html");
  const expectFit = async (part: Locator) => {
    await part.scrollIntoViewIfNeeded();
    await expect(part).toBeInViewport({ ratio: 0.99 });
    await expect(html).toHaveJSProperty("scrollWidth", 420);
  };
  await gui.edit(enabled("HwTrace"));
  await expectFit(gui.button("Save"));
  await expectFit(gui.button("Move down"));
  await gui.goTo("HwTrace");
  await expectFit(gui.named("combobox", "profilePhase"));
  await gui.button("JSON").click();
  await expectFit(gui.button("Close the JSON"));
  await expect(html).toHaveJSProperty("scrollHeight", 760);
  await gui.button("Welcome screen").click();
  await expectFit(gui.button(/^Back to/));
  await expectFit(gui.button(/^totals /));
});
