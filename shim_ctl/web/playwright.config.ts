import { execSync } from "node:child_process";
import { defineConfig } from "@playwright/test";
import { buildDirectory } from "./tests/build.js";

export default defineConfig({
  testDir: "tests",
  testMatch: process.env.BENCH_OUTPUT ? "*.bench.ts" : "*.spec.ts",
  outputDir: `${buildDirectory}/web-tests`,
  workers: 2,
  forbidOnly: !!process.env.CI,
  reporter: "list",
  timeout: 90_000,
  use: {
    viewport: { width: 1366, height: 768 },
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: execSync("command -v chromium", { encoding: "utf8" }).trim(),
      args: ["--disable-gpu", "--disable-quic"],
    },
  },
});
