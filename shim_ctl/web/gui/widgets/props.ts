import type { Settings } from "../model/settings";
import type { Field } from "../protocol";

export interface WidgetProps {
  settings: Settings;
  /** Alike, and set together. */
  fields: Field[];
  /** For the element that takes the focus. */
  control: {
    id: string;
    "aria-labelledby": string;
    "aria-describedby": string;
    "aria-invalid": boolean;
  };
}

export const DIFFERENT = "Different values";
