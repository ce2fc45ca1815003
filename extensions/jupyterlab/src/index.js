// The plugins that JupyterLab loads. Each can be turned off alone, by its id.

import { course } from "./course.js";
import { explorer } from "./explorer.js";
import { highlighting } from "./highlighting.js";

export default [highlighting, explorer, course];
