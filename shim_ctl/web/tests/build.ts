// Where the programs under test are.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const sourceDirectory = fileURLToPath(new URL("../../..", import.meta.url));
export const buildDirectory = process.env.BUILD_DIR ?? resolve(sourceDirectory, "build");

export const built = (path: string) => resolve(buildDirectory, path);
