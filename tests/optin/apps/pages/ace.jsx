// Ace: a hidden textarea that holds a line of context.
import ace from "ace-builds";
import "ace-builds/src-noconflict/mode-yaml.js";
import { OLD_CODE, showEditor } from "./code.js";

showEditor((box) => {
  const editor = ace.edit(box, { value: OLD_CODE, mode: "ace/mode/yaml", useWorker: false });
  return () => editor.getValue();
});
