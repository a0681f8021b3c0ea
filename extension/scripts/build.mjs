/** `npm run build` */

import { installForBuilding } from "./install.mjs";
import { buildPackages } from "./packages.mjs";

installForBuilding();
console.log(`Built ${buildPackages()}, with the wheel and the sdist beside it.`);
