import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Draft } from "../model/draft";
import type { Session } from "../model/session";
import type { View } from "../model/view";

export interface Editing {
  session: Session;
  draft: Draft;
  view: View;
}

export const EditingContext = createContext<Editing | null>(null);

export function useEditing() {
  const editing = useContext(EditingContext);
  if (!editing) throw new Error("Nothing is open.");
  return editing;
}
