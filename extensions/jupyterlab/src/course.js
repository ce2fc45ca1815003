// The launcher's card for the course.

/** @import { JupyterFrontEndPlugin } from "@jupyterlab/application" */

import { showErrorMessage } from "@jupyterlab/apputils";
import { ILauncher } from "@jupyterlab/launcher";
import { icon } from "./icon.js";
import { ask } from "./server.js";

const COMMAND = "kernel-workbench:open-course";

/** @type {JupyterFrontEndPlugin<void>} */
export const course = {
  id: "kernel-workbench:course",
  description: "Adds the course to the launcher.",
  autoStart: true,
  requires: [ILauncher],
  activate({ commands, serviceManager }, /** @type {ILauncher} */ launcher) {
    async function execute() {
      try {
        const { path } = await ask(serviceManager.serverSettings, "lessons");
        await commands.execute("filebrowser:go-to-path", { path });
        return await commands.execute("docmanager:open", { path });
      } catch (error) {
        await showErrorMessage("Cannot open the course", /** @type {Error} */ (error));
      }
    }

    const caption = "Copy the lessons that you lack, and open the first";
    commands.addCommand(COMMAND, { label: "GPU Kernel Course", caption, icon, execute });
    launcher.add({ command: COMMAND, category: "Other" });
  },
};
