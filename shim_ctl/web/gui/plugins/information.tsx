import { ROOT } from "../model/scheme";
import type { Settings } from "../model/settings";
import { count } from "../model/words";
import { Button } from "../parts/button";
import { useEditing } from "../parts/context";
import { ProblemList } from "../parts/problem_list";
import type { Plugin, Scheme } from "../protocol";

const STAGES = new Map([
  ["calls", "in the program at each call"],
  ["process", "afterwards on the recorded events"],
]);

function wantedPlace({ place, before = [], after = [], reason }: NonNullable<Scheme["order"]>) {
  const places = [
    ...(place ? [`${place === "first" ? "before" : "after"} any other plugin`] : []),
    ...before.map((name) => `before ${name}`),
    ...after.map((name) => `after ${name}`),
  ];
  return places.length > 0 ? `Best ${places.join(", ")}: ${reason}` : reason;
}

/** Breaks at its slashes. */
const PathText = ({ path }: { path: string }) => (
  <code>{path.split(/(?<=\/)/).flatMap((part) => [part, <wbr />])}</code>
);

export function Information({ plugin, settings }: { plugin: Plugin; settings: Settings }) {
  const { draft } = useEditing();
  const scheme = draft.scheme(plugin.scheme);
  const changes = settings.changesIn(ROOT);
  const stages = plugin.stages.map((stage) => STAGES.get(stage) ?? stage).join(", and ");
  const facts = [
    ["Enabled", plugin.enabled ? (plugin.enabled_because ?? "Yes") : "No"],
    ["Required", plugin.required ? "Yes: the program stops if it fails" : ""],
    ["Version", scheme?.version],
    ["Library", plugin.library],
    ["Runs", stages.replace(/^./, (first) => first.toUpperCase())],
    ["Order", scheme?.order && wantedPlace(scheme.order)],
    ["Settings", scheme && (changes ? count(changes, "changed value") : "All at their defaults")],
  ];
  return (
    <section class="card information" aria-label="Plugin information">
      <h2>{plugin.name}</h2>
      <p>{scheme?.description}</p>
      <dl class="facts">
        {facts
          .filter(([, fact]) => fact)
          .map(([label, fact]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{label === "Library" ? <PathText path={plugin.library} /> : fact}</dd>
            </div>
          ))}
      </dl>
      <ProblemList problems={settings.problems} />
      <Button
        icon="reset"
        idle={!settings.canReset([settings.root])}
        onClick={() => settings.reset([settings.root])}
      >
        Restore Defaults
      </Button>
    </section>
  );
}
