// TinyMCE, which edits in a frame. The page's button reports its HTML.
import tinymce from "tinymce";
import "tinymce/icons/default";
import "tinymce/models/dom";
import "tinymce/skins/ui/oxide/skin.css";
import "tinymce/themes/silver";

const root = document.getElementById("root");
root.innerHTML = "<textarea><h2>Old draft</h2></textarea><button>Publish</button>";
const [target, publish] = root.children;
tinymce.init({ target, license_key: "gpl", skin: false, content_css: false, toolbar: "bold italic" });
publish.onclick = () => report(tinymce.activeEditor.getContent().replaceAll("\n", ""));
