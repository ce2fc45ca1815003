import { LabIcon } from "@jupyterlab/ui-components";

/** A tensor shared among four warps. */
export const icon = new LabIcon({
  name: "kernel-workbench:icon",
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" width="16" viewBox="0 0 16 16">
    <path fill="#56b4e9" d="M1 1h6.5v6.5H1z"/><path fill="#e69f00" d="M8.5 1H15v6.5H8.5z"/>
    <path fill="#009e73" d="M1 8.5h6.5V15H1z"/><path fill="#cc79a7" d="M8.5 8.5H15V15H8.5z"/>
  </svg>`,
});
