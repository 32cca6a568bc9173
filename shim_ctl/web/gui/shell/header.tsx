import type { Draft } from "../model/draft";
import { Button } from "../parts/button";
import { useEditing } from "../parts/context";
import { ThemeButton } from "./theme_button";

function standing({ dirty, saved, isSaving }: Draft) {
  if (isSaving) return { text: "Saving…", look: "warning" };
  if (dirty) return { text: "Unsaved changes", look: "warning" };
  if (saved.revision === null) return { text: "Not saved yet", look: "" };
  return { text: "Saved", look: "good" };
}

export function Header() {
  const { session, draft, view } = useEditing();
  const { text, look } = standing(draft);
  const place = draft.saved.file ?? "Saving makes a config file of it.";
  return (
    <header class="top">
      <Button look="quiet" icon="back" label="Welcome screen" onClick={() => session.showWelcome()}>
        <span class="brand">Shim</span>
      </Button>
      <div class="loaded" role="group" aria-label="Loaded file">
        <div>
          <h1 class="clipped">{session.title}</h1>
          <span class={`badge ${look}`} role="status">
            {text}
          </span>
        </div>
        <small class="clipped" title={place}>
          {place}
        </small>
      </div>
      <Button
        look="quiet"
        icon="undo"
        label="Undo"
        shortcut="Ctrl+Z"
        idle={!draft.canUndo}
        onClick={() => draft.undo()}
      />
      <Button
        look="quiet"
        icon="redo"
        label="Redo"
        shortcut="Ctrl+Shift+Z"
        idle={!draft.canRedo}
        onClick={() => draft.redo()}
      />
      <ThemeButton />
      <Button pressed={view.showsJson} onClick={() => view.update({ showsJson: !view.showsJson })}>
        JSON
      </Button>
      <Button onClick={() => session.openAnother()}>Open…</Button>
      <Button shortcut="Ctrl+Shift+S" onClick={() => session.saveAs()}>
        Save as…
      </Button>
      <Button look="primary" shortcut="Ctrl+S" onClick={() => session.save()}>
        Save
      </Button>
    </header>
  );
}
