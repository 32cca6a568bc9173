import type { ComponentChildren } from "preact";
import { ROOT } from "../model/scheme";
import { rowAfter } from "../model/selection";
import type { Settings } from "../model/settings";
import { ACTIVE_TAB_ID } from "../model/view";
import { useEditing } from "../parts/context";
import { useInView } from "../parts/hooks";
import { Marks, ProblemMark } from "../parts/marks";

const AS_IN_A_LIST = new Map([
  ["ArrowLeft", "ArrowUp"],
  ["ArrowRight", "ArrowDown"],
  ["Home", "Home"],
  ["End", "End"],
]);

export function Tabs({ tabs, active }: { tabs: Settings[]; active: Settings | undefined }) {
  const { draft, view } = useEditing();
  const { general, sequence, problems } = draft.state;
  const names = [null, ...tabs.map(({ name }) => name)];
  const current = active?.name ?? null;
  useInView(ACTIVE_TAB_ID, current);

  const onKeyDown = (event: KeyboardEvent) => {
    const next = rowAfter(AS_IN_A_LIST.get(event.key) ?? "", names.indexOf(current), names.length);
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    view.update({ tab: names[next], wantedFocus: ACTIVE_TAB_ID });
  };

  const tab = (name: string | null, signs: ComponentChildren) => (
    <button
      key={name}
      role="tab"
      id={name === current ? ACTIVE_TAB_ID : undefined}
      aria-selected={name === current}
      aria-controls="screen"
      tabIndex={name === current ? 0 : -1}
      onClick={() => view.update({ tab: name })}
    >
      <span class="clipped">{name ?? "Plugins"}</span>
      {signs}
    </button>
  );

  const ofChain = problems.filter(({ owner, severity }) => !owner || severity === "advice");
  return (
    <div class="tabs" role="tablist" aria-label="Plugins and their settings" onKeyDown={onKeyDown}>
      {tab(null, <ProblemMark problems={ofChain} />)}
      {tabs.map((settings) =>
        tab(
          settings.name,
          <>
            {![general.name, ...sequence].includes(settings.name) && <span class="badge">off</span>}
            <Marks settings={settings} paths={[ROOT]} />
          </>,
        ),
      )}
    </div>
  );
}
