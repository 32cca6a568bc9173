import { ROOT } from "../model/scheme";
import type { Settings } from "../model/settings";
import { ACTIVE_TAB_ID } from "../model/view";
import { Button } from "../parts/button";
import { Checkbox } from "../parts/checkbox";
import { useEditing } from "../parts/context";
import { Marks } from "../parts/marks";
import type { Plugin } from "../protocol";

interface Props {
  all: Map<string, Settings>;
  informed: Plugin | undefined;
}

export function PluginList({ all, informed }: Props) {
  const { draft, view } = useEditing();

  const entry = (plugin: Plugin) => {
    const { name } = plugin;
    const settings = all.get(name);
    return (
      <li key={name} class={plugin === informed ? "current" : undefined}>
        <Checkbox
          aria-label={name}
          state={plugin.enabled}
          onChoose={(on) => {
            draft.apply({ op: on ? "enable" : "disable", plugin: name });
            view.update({ informedPlugin: name });
          }}
        />
        <button
          class="plugin-name"
          aria-label={`About ${name}`}
          aria-current={plugin === informed}
          onClick={() => view.update({ informedPlugin: name })}
        >
          <span>
            <b class="clipped">{name}</b>
            {settings && <Marks settings={settings} paths={[ROOT]} />}
          </span>
          <small class="clipped">
            {draft.scheme(plugin.scheme)?.description ?? "Cannot be used here."}
          </small>
        </button>
        <Button
          look="quiet"
          icon="spanner"
          label={`Configure ${name}`}
          onClick={() => view.update({ tab: name, wantedFocus: ACTIVE_TAB_ID })}
        />
      </li>
    );
  };

  return (
    <section class="card available" aria-label="Available plugins">
      <h2>Available plugins</h2>
      <ul>{draft.state.plugins.map(entry)}</ul>
    </section>
  );
}
