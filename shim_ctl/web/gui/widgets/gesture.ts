import { useRef } from "preact/hooks";
import type { Value } from "../protocol";
import { useEditing } from "../parts/context";
import type { WidgetProps } from "./props";

/**
 * Typing or sliding. Each input is an edit, so saving never misses one, and together they are one
 * step of the history. Meanwhile the widget shows what was put in, whatever the server makes of it.
 */
export function useGesture<Shown>({ settings, fields }: WidgetProps, atRest: Shown) {
  const { draft } = useEditing();
  const own = useRef<{ shown: Shown }>();
  const current = () => (draft.gesture === own.current ? own.current : undefined);
  return {
    shown: current()?.shown ?? atRest,
    input(shown: Shown, value: Value) {
      own.current = current() ?? { shown };
      own.current.shown = shown;
      settings.set(fields, value, own.current);
    },
    end() {
      if (current()) draft.endGesture();
    },
  };
}
