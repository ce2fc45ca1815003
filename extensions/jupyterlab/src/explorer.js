// Opens a file in the explorer. The server makes a self-contained page of it, which runs in a sandbox.

/** @import { JupyterFrontEnd, JupyterFrontEndPlugin } from "@jupyterlab/application" */
/** @import { DocumentRegistry } from "@jupyterlab/docregistry" */
/** @import { Contents } from "@jupyterlab/services" */

import { ILayoutRestorer } from "@jupyterlab/application";
import { IThemeManager, WidgetTracker } from "@jupyterlab/apputils";
import { ABCWidgetFactory, DocumentWidget } from "@jupyterlab/docregistry";
import { Widget } from "@lumino/widgets";
import { icon } from "./icon.js";
import { LANGUAGES } from "./languages.js";
import { ask } from "./server.js";

const FACTORY = "Kernel Explorer";

/** @type {(Partial<DocumentRegistry.IFileType> & {name: string})[]} */
const FILE_TYPES = [
  { name: "saved-lowering", displayName: "Saved lowering", extensions: [".wbl"], fileFormat: "base64" },
  ...LANGUAGES.map(({ name, displayName, mime, suffixes }) => ({
    name,
    displayName,
    extensions: suffixes.map((suffix) => `.${suffix}`),
    mimeTypes: [mime],
  })),
];

/** The page for one file, made again whenever that file is saved. */
class Page extends Widget {
  requests = 0;

  /**
   * @param {DocumentRegistry.Context} context
   * @param {JupyterFrontEnd["serviceManager"]} services
   */
  constructor(context, services) {
    super();
    this.context = context;
    this.services = services;
    this.addClass("wb-document");
    services.contents.fileChanged.connect(this.onFileChanged, this);
    context.fileChanged.connect(this.onReloaded, this);
    this.node.replaceChildren(notice("Reading the file…"));
    this.refresh();
  }

  /**
   * @param {unknown} _
   * @param {Contents.IChangedArgs} change
   */
  onFileChanged(_, { type, newValue }) {
    if (type === "save" && newValue?.path === this.context.path) this.refresh();
  }

  onReloaded() {
    if (this.context.isReady) this.refresh();
  }

  async refresh() {
    const request = ++this.requests;
    const shown = await ask(this.services.serverSettings, "page", { path: this.context.path }).then(
      ({ html }) => sandboxed(html),
      (error) => notice(error.message),
    );
    if (request === this.requests) this.node.replaceChildren(shown);
  }
}

/**
 * With no origin, the page cannot reach JupyterLab, its cookies or its server.
 * @param {string} html
 */
function sandboxed(html) {
  const frame = document.createElement("iframe");
  frame.title = FACTORY;
  frame.style.cssText = "border: 0; display: block; height: 100%; width: 100%";
  frame.sandbox.add("allow-scripts");
  frame.srcdoc = html;
  return frame;
}

/** @param {string} text */
function notice(text) {
  const paragraph = document.createElement("p");
  paragraph.role = "status";
  paragraph.style.cssText = "color: var(--jp-ui-font-color1); margin: 2em; white-space: pre-wrap";
  paragraph.textContent = text;
  return paragraph;
}

/** @extends {ABCWidgetFactory<DocumentWidget>} */
class PageFactory extends ABCWidgetFactory {
  /** @param {JupyterFrontEnd["serviceManager"]} services */
  constructor(services) {
    const names = FILE_TYPES.map(({ name }) => name);
    // "*" offers it for every file, since logs and benchmarks have no suffix of their own.
    super({ name: FACTORY, fileTypes: ["*", ...names], defaultFor: names, modelName: "base64", readOnly: true });
    this.services = services;
  }

  /** @param {DocumentRegistry.Context} context */
  createNewWidget(context) {
    const widget = new DocumentWidget({ context, content: new Page(context, this.services) });
    widget.title.icon = icon;
    return widget;
  }
}

/** @type {JupyterFrontEndPlugin<void>} */
export const explorer = {
  id: "kernel-workbench:explorer",
  description: "Opens dumps and saved lowerings in the explorer.",
  autoStart: true,
  requires: [IThemeManager],
  optional: [ILayoutRestorer],
  /**
   * @param {JupyterFrontEnd} app
   * @param {IThemeManager} themes
   * @param {ILayoutRestorer | null} restorer
   */
  activate({ docRegistry, serviceManager }, themes, restorer) {
    const factory = new PageFactory(serviceManager);
    for (const fileType of FILE_TYPES) docRegistry.addFileType({ ...fileType, icon });
    docRegistry.addWidgetFactory(factory);

    /** @type {WidgetTracker<DocumentWidget>} */
    const tracker = new WidgetTracker({ namespace: "kernel-workbench" });
    restorer?.restore(tracker, {
      command: "docmanager:open",
      args: ({ context }) => ({ path: context.path, factory: FACTORY }),
      name: ({ context }) => context.path,
    });

    /**
     * A page in a frame takes the frame's colour scheme for the system's.
     * @param {DocumentWidget} widget
     */
    function followTheme({ content }) {
      content.node.style.colorScheme = themes.theme && !themes.isLight(themes.theme) ? "dark" : "light";
    }

    themes.themeChanged.connect(() => tracker.forEach(followTheme));
    factory.widgetCreated.connect((_, widget) => {
      tracker.add(widget);
      widget.context.pathChanged.connect(() => tracker.save(widget));
      followTheme(widget);
    });
  },
};
