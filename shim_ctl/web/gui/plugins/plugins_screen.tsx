import type { Settings } from "../model/settings";
import { useEditing } from "../parts/context";
import { ProblemList } from "../parts/problem_list";
import { Information } from "./information";
import { PluginList } from "./plugin_list";
import { Sequence } from "./sequence";

export function PluginsScreen({ all }: { all: Map<string, Settings> }) {
  const { draft, view } = useEditing();
  const { plugins, problems } = draft.state;
  const wanted = view.informedPlugin ?? draft.saved.sequence.at(0);
  const informed = plugins.find(({ name }) => name === wanted) ?? plugins.at(0);
  const settings = informed && all.get(informed.name);
  const ofFile = problems.filter(
    ({ owner, severity }) => severity !== "advice" && !all.has(owner ?? ""),
  );
  return (
    <>
      <ProblemList problems={ofFile} />
      <div class="plugins">
        <PluginList all={all} informed={informed} />
        {informed && settings && <Information plugin={informed} settings={settings} />}
        <Sequence />
      </div>
    </>
  );
}
