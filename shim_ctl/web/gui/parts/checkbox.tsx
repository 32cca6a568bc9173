import type { JSX } from "preact";

type Props = Omit<JSX.IntrinsicElements["input"], "checked"> & {
  state: boolean | "mixed";
  onChoose: (on: boolean) => void;
};

/** A mixed one turns on. */
export const Checkbox = ({ state, onChoose, ...rest }: Props) => (
  <input
    type="checkbox"
    checked={state === true}
    indeterminate={state === "mixed"}
    onChange={() => onChoose(state !== true)}
    {...rest}
  />
);
