import { changed } from "../model/changes";
import { Button } from "../parts/button";

const { dataset } = document.documentElement;
const system = matchMedia("(prefers-color-scheme: dark)");

function choose(isDark: boolean) {
  dataset.theme = isDark ? "dark" : "light";
  changed();
}

system.addEventListener("change", () => choose(system.matches));
choose(system.matches);

export function ThemeButton() {
  const isDark = dataset.theme === "dark";
  return (
    <Button
      look="quiet"
      icon={isDark ? "sun" : "moon"}
      label={isDark ? "Light theme" : "Dark theme"}
      onClick={() => choose(!isDark)}
    />
  );
}
