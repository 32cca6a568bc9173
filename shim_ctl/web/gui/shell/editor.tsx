import { useEffect } from "preact/hooks";
import { ownersOf, Settings } from "../model/settings";
import { ACTIVE_TAB_ID } from "../model/view";
import { useEditing } from "../parts/context";
import { useWindowEvent } from "../parts/hooks";
import { PluginsScreen } from "../plugins/plugins_screen";
import { SettingsScreen } from "../settings/settings_screen";
import { Banners } from "./banners";
import { Header } from "./header";
import { JsonView } from "./json_view";
import { useShortcuts } from "./shortcuts";
import { Summary } from "./summary";
import { Tabs } from "./tabs";

const DISK_CHECK_MS = 3000;

function useDiskWatch() {
  const { session, draft } = useEditing();
  const check = () => document.hidden || session.disk.check(draft);
  useWindowEvent("focus", check);
  useEffect(() => {
    const timer = setInterval(check, DISK_CHECK_MS);
    return () => clearInterval(timer);
  }, [draft]);
}

export function Editor() {
  const { draft, view } = useEditing();
  useShortcuts();
  useDiskWatch();

  const { general, sequence } = draft.state;
  const all = new Map(ownersOf(draft.state).map((one) => [one.name, new Settings(draft, one)]));
  const names = new Set([general.name, ...sequence, view.lastOwner ?? general.name]);
  const tabs = [...names].flatMap((name) => all.get(name) ?? []);
  const active = tabs.find(({ name }) => name === view.tab);

  return (
    <div class="editor">
      <Header />
      <Banners />
      <Tabs tabs={tabs} active={active} />
      <main class="workspace">
        <div class="screen" id="screen" role="tabpanel" aria-labelledby={ACTIVE_TAB_ID}>
          {active ? <SettingsScreen settings={active} tabs={tabs} /> : <PluginsScreen all={all} />}
        </div>
        {view.showsJson && <JsonView />}
      </main>
      <Summary all={all} />
    </div>
  );
}
