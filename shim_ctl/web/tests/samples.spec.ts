import { expect } from "@playwright/test";
import { built } from "./build.js";
import { fact, firstCells, section, test } from "./fixtures.js";

test("samples make tables of hotspots and a flame graph", async ({ page, box }) => {
  const runs = box.record([built("tests/fixtures/burner"), "split", "600"], ["-t", "hotspots"]);
  await box.open(runs);
  const hotspots = section(page, "Hotspots");
  const rate = Math.round(box.json(runs).samples.rate_hz).toLocaleString("en-US");
  await expect(fact(hotspots, "Sampled at")).toHaveText(`${rate} Hz`);
  const functions = hotspots.getByRole("table", { name: "sampled functions" });
  await expect(firstCells(functions).first()).toHaveText("seventy");
  const lines = hotspots.getByRole("table", { name: "sampled lines" });
  await expect(firstCells(lines).first()).toHaveText(/^burner\.c:\d+$/);

  const flame = section(page, "CPU flame graph");
  await flame.getByRole("button", { name: "seventy" }).click();
  await expect(flame.locator(".readout")).toContainText(/seventy.*% of all · self .* · burner/);

  await expect(section(page, "Trust")).toContainText("Nothing was lost");
  await expect(section(page, "From plugins")).toHaveCount(0);
});
