import { existsSync } from "node:fs";
import { expect } from "@playwright/test";
import { built, sourceDirectory } from "./build.js";
import { fact, firstCells, section, slice, test, trace } from "./fixtures.js";

const TINY_WRITES = ["dd", "if=/dev/zero", "of=out.bin", "bs=1", "count=60000"];

test("a run opens with its trust and findings, and has only sections with data", async ({
  page,
  box,
}) => {
  const report = box.json(box.record(TINY_WRITES));
  await box.open("runs");
  await expect(page.getByRole("navigation").getByRole("link")).toHaveText([
    ...["Trust", "Findings", "Timeline", "Processes", "Functions", "Call paths", "Threads"],
    ...["Files", "Text summary"],
  ]);
  const trust = section(page, "Trust");
  await expect(fact(trust, "calls")).toHaveText(report.trust.calls.toLocaleString("en-US"));
  await expect(fact(trust, "ran")).toHaveText(TINY_WRITES.join(" "));
  const finding = section(page, "Findings").getByRole("listitem").first();
  const { title, evidence, suggestion } = report.advice[0];
  for (const text of [title, ...evidence, suggestion, "% of the run"])
    await expect(finding).toContainText(text);
  await section(page, "Files").getByRole("button", { name: "write", exact: true }).click();
  const sizes = section(page, "Files").getByRole("figure");
  await expect(sizes.getByRole("img")).toHaveAccessibleName(/1 B to under 2 B: 60,00\d/);
  await expect(section(page, "Timeline")).toContainText(
    `50,000 of ${report.trust.calls.toLocaleString("en-US")} events`,
  );
  await expect(page.locator("meta[http-equiv=Content-Security-Policy]")).toHaveAttribute(
    "content",
    /^default-src 'none';/,
  );
});

test("call sites have a table of their own", async ({ page, box }) => {
  const program = [built("tests/fixtures/stacks"), "forked"];
  await box.open(box.record(program, ["--set", "HostProfiler.call_sites=1"]));
  const [{ caller }] = box.json("runs").call_sites;
  await expect(page.getByRole("table", { name: "call site" })).toContainText(caller);
  await expect(section(page, "From plugins")).toHaveCount(0);
});

test("a table sorts by value, filters, and opens a row, all by keyboard", async ({ page, box }) => {
  const events = Array.from({ length: 30 }, (_, n) => slice(`f${n}`, 5000 * n, 100 * (n + 1)));
  await box.open(box.write("trace.json", trace(events)));
  const functions = section(page, "Functions");
  const names = firstCells(functions);
  await expect(names).toHaveCount(12);
  await expect(names.first()).toHaveText("f29");
  await functions.getByRole("button", { name: "total" }).press("Enter");
  await expect(names.first()).toHaveText("f0"); // 100 µs is less than 1.00 ms
  await expect(functions.locator("th[aria-sort=ascending]")).toHaveText("total");
  await functions.getByRole("button", { name: "Show more" }).press("Enter");
  await expect(names).toHaveCount(30);
  await functions.getByRole("searchbox").fill("F17 ");
  await expect(names).toHaveText(["f17"]);
  await functions.getByRole("button", { name: "f17" }).press("Enter");
  await expect(functions.getByRole("figure")).toContainText("Calls by duration");
  await expect(fact(functions, "mean")).toHaveText("1.80 ms");
  await functions.getByRole("searchbox").fill("");
  await functions.getByRole("button", { name: "total" }).click();
  await expect(functions.locator("tr:has([aria-expanded=true]) + tr")).toContainText("1.80 ms");
});

test("the flame graph is in proportion, zooms and searches", async ({ page, box }) => {
  const events = [slice("outer", 0, 300), slice("inner", 0, 100), slice("other", 500, 100)];
  await box.open(box.write("trace.json", trace(events)));
  const flame = section(page, "Call paths");
  const frame = (name: string) => flame.getByRole("button", { name, exact: true });
  const width = async (name: string) => (await frame(name).boundingBox())?.width ?? 0;
  const whole = await width("all");
  expect((await width("inner")) / whole).toBeCloseTo(1 / 4);
  await frame("outer").click();
  expect((await width("inner")) / whole).toBeCloseTo(1 / 3);
  await expect(frame("other")).toHaveCount(0);
  await page.keyboard.press("ArrowDown");
  await expect(frame("inner")).toBeFocused();
  await page.keyboard.press("Escape");
  await flame.getByRole("searchbox").fill("er");
  await expect(flame.getByRole("status")).toHaveText("Matches: 400 µs, 100% of all");
  await flame.getByRole("searchbox").fill("inn");
  await expect(flame.getByRole("status")).toHaveText("Matches: 100 µs, 25% of all");
});

test("names stay text", async ({ page, box }) => {
  const names = [
    "</script><script>document.title='run'</script>",
    "<!--<script>",
    `<img src=x onerror="document.title='run'">`,
    "\"quoted\" 'twice' \\ &amp;",
    "line\u2028separator",
    "__proto__",
    "constructor",
  ];
  const events = names.map((name, n) =>
    slice(name, 100 * n, 90 - n, { args: { file: name, bytes: 9 - n, [name]: name } }),
  );
  box.write("<b>&.json", trace(events));
  const plugin = built("examples/plugins/libbusiest_files.so");
  const chain = ["-p", "TraceAnalyzer", "-p", plugin, "--set", "BusiestFiles.count=9"];
  await box.open("<b>&.json", ...chain);
  await expect(page).toHaveTitle("<b>&.json · Shim report");
  await expect(page.locator("main img, main script")).toHaveCount(0);
  expect(await firstCells(section(page, "Functions")).allTextContents()).toEqual(names);
  expect(await section(page, "From plugins").locator("dt").allTextContents()).toEqual(names);
  await expect(section(page, "Text summary")).toContainText(`9 bytes: ${names[0]}`);
  const timeline = section(page, "Timeline");
  await timeline.getByRole("searchbox").fill("__proto__");
  await page.keyboard.press("Enter");
  await expect(fact(timeline, "__proto__")).toHaveText("__proto__");
});

test("a file's name that is not UTF-8 is shown, also without the analyzer", async ({
  page,
  box,
}) => {
  box.record(["sh", "-c", "echo hello > \"$(printf 'caf\\351.txt')\""]);
  await box.open("runs");
  await expect(section(page, "Files")).toContainText("caf\ufffd.txt");
  const Plugins = [
    { name: "BusiestFiles", lib: built("examples/plugins/libbusiest_files.so"), enable: true },
    { name: "TraceAnalyzer", enable: false },
  ];
  await box.open("runs", "-c", box.write("config.json", JSON.stringify({ Plugins })));
  await expect(section(page, "From plugins")).toContainText("caf\ufffd.txt");
  await expect(section(page, "Functions")).toHaveCount(0);
});

test("simulated figures are labelled, and the theme follows the system until it is chosen", async ({
  page,
  box,
}) => {
  box.run([built("examples/network")], { HABANA_PROFILE: "device" });
  await box.open(".");
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(section(page, "Trust")).toContainText("device times are simulated");
  for (const name of ["Device", "Idle causes", "Copies", "Critical path", "Graph nodes"]) {
    await expect(section(page, name).locator("h2")).toHaveText(`${name} simulated`);
  }
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await page.getByRole("button", { name: "Light theme" }).click();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "light");
  await page.getByRole("button", { name: "Dark theme" }).click();
  await page.emulateMedia({ colorScheme: "light" });
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("a PyTorch trace has every device section, and fits a small laptop", async ({ page, box }) => {
  const input = `${sourceDirectory}/../shared/data/traces/alexnet.json.gz`;
  test.skip(!existsSync(input), "there is no folder ../shared");
  await page.setViewportSize({ width: 1024, height: 640 });
  await box.open(input);
  const { device } = box.json(input);
  const operations = page.getByRole("table", { name: "operations" });
  await expect(firstCells(operations).first()).toHaveText(device.operations[0].name);
  const launches = String(device.launches.launches);
  await expect(fact(section(page, "Launches"), "launches")).toHaveText(launches);
  for (const name of ["Idle causes", "Copies", "Critical path", "Device time by range", "Ranges"]) {
    await expect(section(page, name).getByRole("table").first()).toBeVisible();
  }
  await expect(section(page, "Idle causes").locator("h2 + *")).toContainText("Stream 7");
  await expect(page.locator("main")).not.toContainText(/simulated|NaN|undefined|\[object/);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(1024);
});

test("nothing overlaps on a narrow screen", async ({ page, box }) => {
  await page.setViewportSize({ width: 400, height: 700 });
  await box.open(box.record([built("examples/network")], ["-t", "device"]));
  const overlaps = await page.locator("section").evaluateAll((sections) =>
    sections.flatMap((each) => {
      const parts = [...each.querySelectorAll("h2, h3, input, [role=status], .legend")];
      const boxes = parts.map((part) => part.getBoundingClientRect());
      const meet = (a: DOMRect, b: DOMRect) =>
        a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      return boxes.some((a) => boxes.some((b) => meet(a, b))) ? each.id : [];
    }),
  );
  expect(await page.getByRole("searchbox").count()).toBeGreaterThan(4);
  expect(overlaps).toEqual([]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(400);
});
