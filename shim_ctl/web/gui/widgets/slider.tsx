import { MIXED } from "../model/settings";
import { useGesture } from "./gesture";
import { DIFFERENT, type WidgetProps } from "./props";
import { NumberBox } from "./text_boxes";

/** A round step that gives a hundred places or more. */
const stepFor = (span: number) => Number(`1e${Math.floor(Math.log10(span || 1)) - 2}`);

export function Slider({
  minimum,
  maximum,
  ...props
}: WidgetProps & { minimum: number; maximum: number }) {
  const { settings, fields, control } = props;
  const value = settings.shared(fields);
  const place = value === MIXED ? (minimum + maximum) / 2 : Number(value) || 0;
  const sliding = useGesture(props, `${place}`);
  return (
    <div class="slider">
      <input
        {...control}
        id={`slider:${control.id}`}
        type="range"
        class={value === MIXED ? "mixed" : undefined}
        aria-valuetext={value === MIXED ? DIFFERENT : undefined}
        min={minimum}
        max={maximum}
        step={fields[0].type === "integer" ? 1 : stepFor(maximum - minimum)}
        value={sliding.shown}
        onInput={({ currentTarget }) => sliding.input(currentTarget.value, currentTarget.value)}
        onPointerUp={sliding.end}
        onBlur={sliding.end}
      />
      <NumberBox {...props} />
    </div>
  );
}
