// The page: its sections, and the list that leads to them.
/** @import { Page, Section } from "./types.ts" */
import { deviceSections } from "report/device.js";
import { button, element, fill, nodesOf, simulatedBadge } from "report/dom.js";
import { flameSection } from "report/flame.js";
import { withoutFolder } from "report/format.js";
import { anyObject } from "report/generic.js";
import { hostSections } from "report/host.js";
import { leaksSection } from "report/leaks.js";
import { mpiSections } from "report/mpi.js";
import { openMpSections } from "report/openmp.js";
import { sampleSections } from "report/samples.js";
import { leftOut } from "report/table.js";
import { timelineSection } from "report/timeline.js";
import { findingsSection, trustSection } from "report/trust.js";

const ANALYZER_KEYS = [
  ...["trust", "elapsed_ns", "advice", "functions", "paths", "ranges", "threads", "io"],
  ...["calls_without_path", "call_sites", "mpi", "openmp", "locks", "device", "nodes"],
  ...["samples", "leaks"],
].flatMap((key) => [key, `${key}_left_out`]);

/** @type {((page: Page) => Section | Section[])[]} */
const PARTS = [
  trustSection,
  ({ report }) => leaksSection(report),
  findingsSection,
  ({ timeline }) => timelineSection(timeline),
  ({ report }) => sampleSections(report),
  mpiSections,
  ({ report }) => openMpSections(report),
  ({ report }) => deviceSections(report),
  ({ report }) => flameSection(report),
  ({ report }) => hostSections(report),
  ({ report }) => ({
    id: "plugins",
    title: "From plugins",
    content: anyObject(report, ANALYZER_KEYS),
  }),
  (page) => ({
    id: "text",
    title: "Text summary",
    content: page.lines.length > 0 && [
      element("pre", { tabindex: "0" }, page.lines.join("\n")),
      leftOut(page, "lines"),
    ],
  }),
];

/**
 * A plugin may have put anything under one of the analyzer's keys, which must not empty the page.
 * @param {Page} page
 */
const sectionsOf = (page) =>
  PARTS.flatMap((part, index) => {
    try {
      return part(page);
    } catch (error) {
      reportError(error);
      const content = `A part of the report could not be drawn (${error}). See --json for its data.`;
      return { id: `failed-${index}`, title: "Not shown", content };
    }
  });

function themeButton() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const choose = (/** @type {boolean} */ isDark) => {
    root.dataset.theme = isDark ? "dark" : "light";
    toggle.textContent = isDark ? "Light theme" : "Dark theme";
    dispatchEvent(new Event("themechange"));
  };
  const toggle = button("", () => choose(root.dataset.theme !== "dark"));
  system.addEventListener("change", () => choose(system.matches));
  choose(system.matches);
  return toggle;
}

/** @param {Section[]} sections */
function navigation(sections) {
  const links = sections.map(({ id, title }) => element("a", { href: `#${id}` }, title));
  const markCurrent = () => {
    const tops = sections.map(({ id }) => document.getElementById(id)?.getBoundingClientRect().top);
    const current = Math.max(
      0,
      tops.findLastIndex((top = 0) => top < 120),
    );
    links.forEach((link, index) => (link.ariaCurrent = index === current ? "true" : null));
  };
  addEventListener("scroll", markCurrent, { passive: true });
  requestAnimationFrame(markCurrent);
  return element("nav", { "aria-label": "Sections" }, element("b", {}, "Shim report"), links);
}

/**
 * A run goes by its program, and another tool's trace by its file.
 * @param {Page} page
 */
function titleOf({ input, is_folder: isFolder, report }) {
  const command = report.mpi?.jobs[0]?.command ?? report.trust?.commands?.[0];
  return isFolder && command ? withoutFolder(command) : input;
}

/** @param {Page} page */
function header(page) {
  const { input, version, start_unix_ms: start } = page;
  const started = start && new Date(start).toISOString().slice(0, 19).replace("T", " ");
  const title = titleOf(page);
  const about = [title !== input && input, started && `${started} UTC`, `Shim ${version}`];
  return element(
    "header",
    {},
    element(
      "div",
      {},
      element("h1", {}, title),
      element("small", {}, about.filter(Boolean).join(" · ")),
    ),
    themeButton(),
  );
}

const page = /** @type {Page} */ (JSON.parse(document.getElementById("data")?.textContent ?? ""));
const sections = sectionsOf(page).filter((section) => nodesOf(section.content).length > 0);
document.title = `${titleOf(page)} · Shim report`;
fill(
  document.body,
  navigation(sections),
  element(
    "main",
    {},
    header(page),
    sections.map(({ id, title, simulated, content }) =>
      element(
        "section",
        { id, "aria-label": title },
        element("h2", {}, title, simulated && [" ", simulatedBadge()]),
        content,
      ),
    ),
  ),
);
