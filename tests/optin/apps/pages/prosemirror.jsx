// ProseMirror's example set-up. The page's button reports the document as ProseMirror holds it.
import { exampleSetup } from "prosemirror-example-setup";
import "prosemirror-example-setup/style/style.css";
import "prosemirror-menu/style/menu.css";
import { DOMParser } from "prosemirror-model";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";

const root = document.getElementById("root");
root.innerHTML = "<p>Old <b>draft</b></p>";
const doc = DOMParser.fromSchema(schema).parse(root);
root.innerHTML = "<div></div><button>Publish</button>";
const [editor, publish] = root.children;
const view = new EditorView(editor, {
  state: EditorState.create({ doc, plugins: exampleSetup({ schema }) }),
});
publish.onclick = () => report(view.state.doc.toString());
