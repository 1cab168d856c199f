// Quill with its stock toolbar. The page's button reports the document as Quill holds it.
import Quill from "quill";
import "quill/dist/quill.snow.css";

const root = document.getElementById("root");
root.innerHTML = "<div><p>Old <b>draft</b></p></div><button>Publish</button>";
const [editor, publish] = root.children;
const quill = new Quill(editor, { theme: "snow", placeholder: "Write the news" });
publish.onclick = () => report(quill.getSemanticHTML().replaceAll("&nbsp;", " "));
