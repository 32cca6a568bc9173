import { withControl } from "../model/selection";
import { SEARCH_ID } from "../model/view";
import { useEditing } from "../parts/context";
import { useWindowEvent } from "../parts/hooks";

export function useShortcuts() {
  const { session, draft, view } = useEditing();

  const find = () => {
    const tab = view.lastOwner ?? draft.state.general.name;
    view.update({ tab, wantedFocus: SEARCH_ID });
    document.querySelector<HTMLInputElement>(`#${SEARCH_ID}`)?.select();
  };

  useWindowEvent("keydown", (event) => {
    if (!withControl(event) || event.altKey) return;
    const key = event.key.toLowerCase();
    const actions = new Map<string, () => unknown>([
      ["s", () => session.save()],
      ["Shift+s", () => session.saveAs()],
      ["z", () => draft.undo()],
      ["Shift+z", () => draft.redo()],
      ["f", find],
    ]);
    const action = actions.get(event.shiftKey ? `Shift+${key}` : key);
    const inDialog = session.prompts.waiting.length > 0;
    // Text that is no part of the draft keeps the browser's own undo.
    const isOwnText = inDialog || document.activeElement?.matches("[type=search], [type=url]");
    if (!action || (isOwnText && key === "z")) return;
    event.preventDefault();
    if (!inDialog && !(event.repeat && key === "s")) action();
  });
}
