import { useLayoutEffect, useRef } from "preact/hooks";
import { rowAfter } from "../model/selection";

export interface MenuItem {
  label: string;
  possible: boolean;
  act: () => void;
}

export interface Point {
  x: number;
  y: number;
}

interface Props {
  label: string;
  at: Point;
  /** With lines between the parts. */
  parts: MenuItem[][];
  onClose: () => void;
}

const MARGIN_PX = 8;

export function Menu({ label, at, parts, onClose }: Props) {
  const menu = useRef<HTMLDivElement>(null);
  const opener = useRef(document.activeElement as HTMLElement | null);
  const usable = () => [...(menu.current?.querySelectorAll<HTMLElement>("button:enabled") ?? [])];

  useLayoutEffect(() => {
    if (!menu.current) return;
    const { style, offsetWidth, offsetHeight } = menu.current;
    style.left = `${Math.min(at.x, innerWidth - offsetWidth - MARGIN_PX)}px`;
    style.top = `${Math.min(at.y, innerHeight - offsetHeight - MARGIN_PX)}px`;
    (usable()[0] ?? menu.current).focus();
  }, [at]);

  const close = () => {
    opener.current?.focus();
    onClose();
  };

  const onKeyDown = (event: KeyboardEvent) => {
    const items = usable();
    const here = items.indexOf(document.activeElement as HTMLElement);
    const next = rowAfter(event.key, here, items.length);
    if (next !== undefined) items[next]?.focus();
    else if (event.key === "Escape" || event.key === "Tab") close();
    else return;
    event.preventDefault();
  };

  return (
    <div
      ref={menu}
      class="menu"
      role="menu"
      aria-label={label}
      tabIndex={-1}
      onKeyDown={onKeyDown}
      onContextMenu={(event) => event.preventDefault()}
      onFocusOut={(event) => event.currentTarget.contains(event.relatedTarget as Node) || onClose()}
    >
      {parts.map((items, index) => (
        <div key={index} role="group">
          {items.map(({ label, possible, act }) => (
            <button
              key={label}
              role="menuitem"
              tabIndex={-1}
              disabled={!possible}
              onPointerMove={(event) => event.currentTarget.focus()}
              onClick={() => {
                close();
                act();
              }}
            >
              {label}
            </button>
          ))}
        </div>
      ))}
    </div>
  );
}
