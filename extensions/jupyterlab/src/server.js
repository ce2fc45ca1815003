// Requests to workbench/server.py.

import { URLExt } from "@jupyterlab/coreutils";
import { ServerConnection } from "@jupyterlab/services";

/**
 * The server's answer. A refusal is thrown, with the server's reason as its message.
 * @param {ServerConnection.ISettings} settings
 * @param {"page" | "lessons"} what
 * @param {object} body
 */
export async function ask(settings, what, body = {}) {
  const url = URLExt.join(settings.baseUrl, "kernel-workbench", what);
  const response = await ServerConnection.makeRequest(url, { method: "POST", body: JSON.stringify(body) }, settings);
  if (response.ok) return response.json();

  if (!response.headers.get("Content-Type")?.includes("json")) {
    throw new Error("Kernel Workbench's server extension did not answer. Restart JupyterLab after installing it.");
  }
  throw await ServerConnection.ResponseError.create(response);
}
