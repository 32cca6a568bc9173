import { expect, type Page } from "@playwright/test";
import { fact, section, slice, test, trace } from "./fixtures.js";

const kernel = { cat: "kernel", pid: 0, tid: 7, args: { stream: 7, device: 0, correlation: 5 } };
const STEP = trace([
  slice("step", 0, 1000),
  slice("cudaLaunchKernel", 100, 100, { cat: "cuda_runtime", args: { correlation: 5 } }),
  slice("tidy", 700, 100),
  slice("gemm", 400, 200, kernel),
]);

/** The stretch in view, in µs. */
async function stretch(page: Page) {
  const flags = (await page.locator(".stretch").textContent()) ?? "";
  const scale: Record<string, number> = { ns: 1e-3, us: 1, ms: 1e3, s: 1e6 };
  return [...flags.matchAll(/([\d.]+)(\w+)/g)].map(([, size, unit]) => Number(size) * scale[unit]);
}

/** A point on the first lane, at a share of the stretch in view. */
async function pointAt(page: Page, share: number) {
  await page.locator("canvas").scrollIntoViewIfNeeded();
  const { x = 0, y = 0, width = 0 } = (await page.locator("canvas").boundingBox()) ?? {};
  const [labels, headings] = [170, 48];
  return [x + labels + share * (width - labels), y + headings + 10] as const;
}

test("the mouse selects, zooms and pans", async ({ page, box }) => {
  await box.open(box.write("trace.json", STEP));
  const timeline = section(page, "Timeline");
  const [x, y] = await pointAt(page, 0.5);
  await page.mouse.move(x, y);
  await expect(page.locator(".tooltip")).toHaveText("200 µs gemm");
  await page.mouse.click(x, y);
  await expect(fact(timeline, "Start")).toHaveText("400.000 µs");
  await expect(fact(timeline, "stream")).toHaveText("7");

  await page.mouse.wheel(0, -400);
  await expect.poll(async () => (await stretch(page))[0]).toBeGreaterThan(200);
  const [from, to] = await stretch(page);
  expect(Math.abs((from + to) / 2 - 500)).toBeLessThan(3);
  await page.mouse.down();
  await page.mouse.move(x - 200, y);
  await page.mouse.up();
  const [laterFrom, laterTo] = await stretch(page);
  expect(laterFrom).toBeGreaterThan(from + 30);
  expect(laterTo - laterFrom).toBeCloseTo(to - from, 0);

  await timeline.getByRole("button", { name: "cudaLaunchKernel" }).click();
  await expect(fact(timeline, "enqueue to")).toHaveText("gemm");
});

test("keys walk the lanes, and the flags shown give that stretch", async ({ page, box }) => {
  await box.open(box.write("trace.json", STEP));
  const selected = page.locator(".selection .whole-name");
  await page.getByRole("application", { name: "Timeline" }).focus();
  for (const [key, name] of [
    ["ArrowDown", "gemm"],
    ["ArrowDown", "step"],
    ["ArrowDown", "tidy"],
    ["ArrowLeft", "cudaLaunchKernel"],
  ]) {
    await page.keyboard.press(key);
    await expect(selected).toHaveText(name);
  }
  await page.keyboard.press("f");
  expect(await stretch(page)).toEqual([75, 225]);
  const flags = (await page.locator(".stretch").textContent()) ?? "";
  await page.keyboard.press("0");
  expect(await stretch(page)).toEqual([0, 1000]);

  await box.open("trace.json", ...flags.split(" "));
  await expect(section(page, "Trust")).toContainText(flags);
  expect(await stretch(page)).toEqual([75, 225]);
});

test("an event is painted where it ran", async ({ page, box }) => {
  await box.open(box.write("trace.json", STEP));
  const isGreenAt = async (share: number) =>
    page.locator("canvas").evaluate(
      (canvas: HTMLCanvasElement, [x, y]) => {
        const { left, top } = canvas.getBoundingClientRect();
        const pixel = canvas.getContext("2d")?.getImageData(x - left, y - top, 1, 1).data ?? [];
        return pixel[1] > pixel[0] + 20 && pixel[1] > pixel[2];
      },
      await pointAt(page, share),
    );
  await expect.poll(() => isGreenAt(0.59)).toBe(true);
  expect([await isGreenAt(0.39), await isGreenAt(0.61)]).toEqual([false, false]);
});

test("on a low screen, a selected event's details are in view", async ({ page, box }) => {
  await page.setViewportSize({ width: 1366, height: 650 });
  const args = { "queued ns": 3_770_000 };
  const events = Array.from({ length: 60 }, (_, tid) =>
    slice("work", 0, 100, { tid: tid + 1, args }),
  );
  await box.open(box.write("trace.json", trace(events)));
  await page.getByRole("link", { name: "Timeline" }).click();
  await page.mouse.wheel(0, -120);
  await expect
    .poll(async () => (await page.locator("canvas").boundingBox())?.y)
    .toBeGreaterThan(200);
  await page.mouse.click(800, ((await page.locator("canvas").boundingBox())?.y ?? 0) + 58);
  await expect(fact(section(page, "Timeline"), "queued")).toHaveText("3.77 ms");
  await expect(page.locator(".selection")).toBeInViewport({ ratio: 1 });
});

test("with events left out, counters are drawn, and links and searches say so", async ({
  page,
  box,
}) => {
  const busy = Array.from({ length: 50_000 }, (_, n) => slice("busy", 10 * n, 5));
  const depths = Array.from({ length: 50_000 }, (_, n) => ({
    ...{ ph: "C", pid: 1, name: "depth", ts: 10 * n },
    args: { value: n === 12_345 ? 777 : n < 25_000 ? 0 : 500 + (n % 7) },
  }));
  const launch = { cat: "cuda_runtime", args: { correlation: 5 } };
  const events = [
    ...busy,
    ...depths,
    slice("cudaLaunchKernel", 6, 1, launch),
    slice("gemm", 400, 200, kernel),
  ];
  await box.open(box.write("trace.json", trace(events)));
  const timeline = section(page, "Timeline");
  const search = timeline.getByRole("searchbox");
  await search.fill("cudaLaunch");
  await expect(timeline.locator(".tools [role=status]")).toHaveText("0 matches in this page");
  await search.fill("gemm");
  await search.press("Enter");
  await expect(fact(timeline, "enqueue from")).toHaveText("an event that is not in this page");
  await expect(timeline).toContainText("Counters keep their highs and lows");

  await search.fill("");
  await timeline.getByRole("button", { name: "Show all" }).click();
  // The counter has the last lane, and is zero in its first half but for one peak.
  const heights = () =>
    page.locator("canvas").evaluate((canvas: HTMLCanvasElement) => {
      const width = canvas.width - 170;
      const pixels =
        canvas.getContext("2d")?.getImageData(170, canvas.height - 37, width, 33).data ?? [];
      const isBlue = (at: number) => pixels[at + 2] > pixels[at] + 30;
      const rows = [...Array(33).keys()];
      const all = [...Array(width).keys()].map(
        (x) => rows.filter((y) => isBlue(4 * (y * width + x))).length,
      );
      const most = (share: number) =>
        Math.max(...all.slice(width * (share - 0.02), width * (share + 0.02)));
      return [0.1, 0.247, 0.75].map((share) => Math.round(most(share) / 10.5));
    });
  await expect.poll(heights).toEqual([0, 3, 2]);
});
