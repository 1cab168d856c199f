// CodeMirror 6: an editable element that draws only the lines near its viewport.
import { yaml } from "@codemirror/lang-yaml";
import { basicSetup, EditorView } from "codemirror";
import { OLD_CODE, showEditor } from "./code.js";

showEditor((parent) => {
  const extensions = [basicSetup, yaml(), EditorView.theme({ "&": { height: "100%" } })];
  const view = new EditorView({ doc: OLD_CODE, extensions, parent });
  return () => view.state.doc.toString();
});
