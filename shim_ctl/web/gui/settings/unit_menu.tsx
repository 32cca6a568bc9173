import { parentPath, subgroupsOf, switchesOf } from "../model/scheme";
import type { Settings } from "../model/settings";
import { Menu, type MenuItem, type Point } from "../parts/menu";
import type { Field, Group } from "../protocol";

export interface MenuRequest {
  groups: Group[];
  at: Point;
}

export const isMenuKey = ({ key, shiftKey }: KeyboardEvent) =>
  key === "ContextMenu" || (shiftKey && key === "F10");

export function below(element: Element): Point {
  const { left, bottom } = element.getBoundingClientRect();
  return { x: left + 24, y: bottom };
}

type Props = MenuRequest & { settings: Settings; onClose: () => void };

export function UnitMenu({ settings, groups, at, onClose }: Props) {
  const parents = groups.filter((one) => one !== settings.root).map(({ path }) => parentPath(path));
  const own = switchesOf(groups);
  const siblings = switchesOf(settings.groups([...new Set(parents)]).flatMap(subgroupsOf));

  const turn = (label: string, switches: Field[], on: boolean): MenuItem => ({
    label,
    possible: switches.some((field) => settings.value(field) !== on),
    act: () => settings.set(switches, on),
  });
  const reset = {
    label: "Reset to default",
    possible: settings.canReset(groups),
    act: () => settings.reset(groups),
  };
  const revert = {
    label: "Undo changes",
    possible: settings.differsFromSaved(groups),
    act: () => settings.revert(groups),
  };
  const parts = [
    [turn("Enable", own, true), turn("Disable", own, false)],
    [turn("Enable all siblings", siblings, true), turn("Disable all siblings", siblings, false)],
    [reset, revert],
  ];
  const label = groups.map((group) => settings.labelled(group)).join(", ");
  return <Menu label={label} at={at} parts={parts} onClose={onClose} />;
}
