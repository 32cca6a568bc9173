import { useLayoutEffect, useState } from "preact/hooks";
import { rowAfter } from "../model/selection";
import { useInView } from "../parts/hooks";
import { Icon } from "../parts/icon";
import type { Folder } from "../protocol";

export interface Entry {
  name: string;
  kind: "folder" | "file";
}

interface Props {
  folder: Folder | null;
  onSelect: (entry: Entry) => void;
  onActivate: (entry: Entry) => void;
}

const idOf = (index: number) => `entry-${index}`;

export function FolderList({ folder, onSelect, onActivate }: Props) {
  const [cursor, setCursor] = useState(-1);
  const entries: Entry[] = [
    ...(folder?.folders ?? []).map((name) => ({ name, kind: "folder" as const })),
    ...(folder?.files ?? []).map((name) => ({ name, kind: "file" as const })),
  ];
  const current = entries[cursor] ? idOf(cursor) : undefined;
  useLayoutEffect(() => setCursor(-1), [folder]);
  useInView(current);

  const select = (index: number) => {
    setCursor(index);
    onSelect(entries[index]);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const next = rowAfter(event.key, cursor, entries.length);
    if (next !== undefined && entries[next]) select(next);
    else if (event.key === "Enter" && current) onActivate(entries[cursor]);
    else return;
    event.preventDefault();
  };

  return (
    <div
      class="rows folder"
      role="listbox"
      aria-label="Folders and files"
      aria-activedescendant={current}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      {entries.map((entry, index) => (
        <div
          key={entry.name}
          id={idOf(index)}
          class={index === cursor ? "row cursor" : "row"}
          role="option"
          aria-selected={index === cursor}
          onClick={() => select(index)}
          onDblClick={() => onActivate(entry)}
        >
          <Icon name={entry.kind} />
          <span class="clipped">{entry.name}</span>
        </div>
      ))}
      {folder && entries.length === 0 && <p class="hint">No folders or .json files are here.</p>}
    </div>
  );
}
