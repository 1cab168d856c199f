// Monaco, which takes keys through an EditContext or, at #textarea, through a hidden textarea.
import * as monaco from "monaco-editor";
import { OLD_CODE, showEditor } from "./code.js";

showEditor((box) => {
  const editContext = location.hash !== "#textarea";
  const editor = monaco.editor.create(box, { value: OLD_CODE, language: "yaml", editContext });
  return () => editor.getValue();
});
