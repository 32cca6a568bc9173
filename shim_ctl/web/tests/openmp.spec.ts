import { existsSync } from "node:fs";
import { expect } from "@playwright/test";
import { built } from "./build.js";
import { fact, firstCells, section, test } from "./fixtures.js";

test("OpenMP has its regions, and locks their waits", async ({ page, box }) => {
  const teams = built("tests/fixtures/runtimes/teams");
  test.skip(!existsSync(teams), "needs OpenMP");
  await box.open(box.record([teams, "critical"], ["-t", "openmp"]));
  const openmp = section(page, "OpenMP");
  await expect(fact(openmp, "threads")).toHaveText("2");
  const regions = openmp.getByRole("table", { name: "regions" });
  await expect(firstCells(regions)).toHaveText([/^teams\.c:\d+$/]);
  await expect(regions.getByRole("img")).toHaveAccessibleName(/lock wait: \d+ ms/);
  const waits = section(page, "Locks").getByRole("table");
  await expect(firstCells(waits)).toHaveText([/^omp critical teams\.c:\d+$/]);
  await expect(section(page, "From plugins")).toHaveCount(0);
});
