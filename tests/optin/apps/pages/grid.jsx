// AG Grid, with more rows and columns than it draws. It reports each edit.
import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";

ModuleRegistry.registerModules([AllCommunityModule]);
const FIELDS = ["sku", "qty", "cost", "price", "weight", "width", "depth", "margin"];
const root = document.getElementById("root");
root.style.cssText = "height:300px;width:620px";
createGrid(root, {
  columnDefs: FIELDS.map((field) => ({ field, editable: true })),
  rowData: Array.from({ length: 300 }, (_, row) =>
    Object.fromEntries(FIELDS.map((field, column) => [field, column ? 10 * row + column : `Part ${row}.`])),
  ),
  onCellValueChanged: ({ data, colDef, newValue }) => report(`${data.sku} ${colDef.field} ${newValue}`),
});
