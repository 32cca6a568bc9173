import { useState } from "preact/hooks";
import { ROOT } from "../model/scheme";
import { search } from "../model/search";
import type { Settings } from "../model/settings";
import { ACTIVE_TAB_ID } from "../model/view";
import { Button } from "../parts/button";
import { useEditing } from "../parts/context";
import { Pane } from "./pane";
import { SearchBar } from "./search_bar";
import { Tree } from "./tree";
import { UnitMenu, type MenuRequest } from "./unit_menu";

function OffNotice({ name }: { name: string }) {
  const { draft, view } = useEditing();
  const enable = () => {
    draft.apply({ op: "enable", plugin: name });
    view.update({ wantedFocus: ACTIVE_TAB_ID });
  };
  return (
    <div class="callout warning off-notice">
      <span>{name} is off. Its settings are saved, but do nothing until it is enabled.</span>
      <Button onClick={enable}>Enable it</Button>
    </div>
  );
}

export function SettingsScreen({ settings, tabs }: { settings: Settings; tabs: Settings[] }) {
  const { draft, view } = useEditing();
  const [menu, setMenu] = useState<MenuRequest | null>(null);
  const { name, root } = settings;
  const found = search(root, view.query, view.showsAdvanced);
  // A selection that the search hides comes back when the search ends.
  const inView = view.tree(name).selection.keys.filter((path) => found.shown.has(path));
  const selected = settings.groups(inView.length > 0 ? inView : [ROOT]);
  const isOff = draft.state.plugins.some((plugin) => plugin.name === name && !plugin.enabled);
  const shared = { settings, found, selected, openMenu: setMenu };
  return (
    <>
      <SearchBar found={found} others={tabs.filter((tab) => tab !== settings)} />
      {isOff && <OffNotice name={name} />}
      <div class="settings" key={name}>
        <Tree {...shared} />
        <Pane {...shared} />
      </div>
      {menu && <UnitMenu settings={settings} {...menu} onClose={() => setMenu(null)} />}
    </>
  );
}
