// CodeMirror 5: a hidden textarea, with closing brackets on.
import CodeMirror from "codemirror5";
import "codemirror5/addon/edit/closebrackets.js";
import "codemirror5/lib/codemirror.css";
import "codemirror5/mode/yaml/yaml.js";
import { OLD_CODE, showEditor } from "./code.js";

showEditor((box) => {
  const editor = CodeMirror(box, { value: OLD_CODE, mode: "yaml", lineNumbers: true, autoCloseBrackets: true });
  return () => editor.getValue();
});
