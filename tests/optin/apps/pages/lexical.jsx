// Lexical with rich text. The page's button reports each block's type and text.
import { $createHeadingNode, HeadingNode, QuoteNode, registerRichText } from "@lexical/rich-text";
import { $createTextNode, $getRoot, createEditor } from "lexical";

const root = document.getElementById("root");
root.innerHTML = '<div contenteditable="true"></div><button>Publish</button>';
const [box, publish] = root.children;
const editor = createEditor({ nodes: [HeadingNode, QuoteNode] });
editor.setRootElement(box);
registerRichText(editor);
editor.update(() => $getRoot().append($createHeadingNode("h2").append($createTextNode("Old draft"))));
const describe = (block) => `${block.getType()}:${block.getTextContent()}`;
publish.onclick = () => report(editor.read(() => $getRoot().getChildren().map(describe).join("|")));
