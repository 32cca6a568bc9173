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
