// An order desk made of stock MUI components. It calls report() with what its state becomes.
import * as Mui from "@mui/material";
import { DataGrid } from "@mui/x-data-grid";
import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

const CITIES = ["Lagos", "Lima", "Limassol", "Lisbon", "Oslo", "Osaka"];
const ORDERS = Array.from({ length: 240 }, (_, n) => ({
  id: 1000 + n,
  customer: `Customer ${n}`,
  city: CITIES[n % CITIES.length],
  total: (n * 37) % 500,
}));

/** Asks the server for its options once the typing has paused. */
function CourierSearch() {
  const [query, setQuery] = useState("");
  const [options, setOptions] = useState([]);
  useEffect(() => {
    if (!query) return;
    const timer = setTimeout(async () => {
      const reply = await fetch("/_text?delay=200&body=Swift Freight,Swift Post,Slow Boat");
      setOptions((await reply.text()).split(","));
    }, 300);
    return () => clearTimeout(timer);
  }, [query]);
  return (
    <Mui.Autocomplete
      options={options}
      onInputChange={(_, text) => setQuery(text)}
      onChange={(_, value) => report(`courier ${value}`)}
      renderInput={(params) => <Mui.TextField {...params} label="Courier" />}
    />
  );
}

function Choice({ label, options, multiple }) {
  const [value, setValue] = useState(multiple ? [] : "");
  const change = ({ target }) => {
    setValue(target.value);
    report(`${label.toLowerCase()} ${target.value}`);
  };
  return (
    <Mui.FormControl>
      <Mui.InputLabel id={label}>{label}</Mui.InputLabel>
      <Mui.Select labelId={label} label={label} multiple={multiple} value={value} onChange={change}>
        {options.map((option) => (
          <Mui.MenuItem key={option} value={option}>
            {option}
          </Mui.MenuItem>
        ))}
      </Mui.Select>
    </Mui.FormControl>
  );
}

function Form() {
  return (
    <Mui.Box sx={{ display: "grid", gridTemplateColumns: "repeat(3, 1fr)", gap: 2, my: 2 }}>
      <Mui.Autocomplete
        options={CITIES}
        onChange={(_, value) => report(`city ${value}`)}
        renderInput={(params) => <Mui.TextField {...params} label="City" />}
      />
      <Mui.Autocomplete
        multiple
        options={["Fragile", "Cold", "Heavy"]}
        onChange={(_, value) => report(`tags ${value}`)}
        renderInput={(params) => <Mui.TextField {...params} label="Tags" />}
      />
      <CourierSearch />
      <Choice label="Size" options={["Small", "Extra large", "Large"]} />
      <Choice label="Days" options={["Monday", "Tuesday", "Friday"]} multiple />
      <Choice label="Floor" options={Array.from({ length: 80 }, (_, n) => `Floor ${n}`)} />
      <Mui.FormControlLabel
        label="Insured"
        control={<Mui.Switch onChange={(_, on) => report(`insured ${on}`)} />}
      />
      <Mui.Slider aria-label="Boxes" max={10} onChange={(_, value) => report(`boxes ${value}`)} />
      <Mui.Rating onChange={(_, value) => report(`rating ${value}`)} />
    </Mui.Box>
  );
}

function Cancellation({ order, onClose }) {
  const [reason, setReason] = useState("");
  return (
    <Mui.Dialog open={!!order} onClose={() => onClose()}>
      <Mui.DialogTitle>Cancel order {order}?</Mui.DialogTitle>
      <Mui.DialogContent sx={{ display: "grid", gap: 2 }}>
        <Mui.DialogContentText>The customer will be told.</Mui.DialogContentText>
        <Mui.TextField label="Reason" value={reason} onChange={(e) => setReason(e.target.value)} />
        <Choice label="Refund" options={["Card", "Voucher"]} />
      </Mui.DialogContent>
      <Mui.DialogActions>
        <Mui.Button onClick={() => onClose()}>Keep it</Mui.Button>
        <Mui.Button disabled={!reason} onClick={() => onClose(reason)}>
          Confirm
        </Mui.Button>
      </Mui.DialogActions>
    </Mui.Dialog>
  );
}

function Orders() {
  const [rows, setRows] = useState(ORDERS);
  const [order, setOrder] = useState(null);
  const [notice, setNotice] = useState("");
  const [columns] = useState([
    { field: "id", headerName: "Order" },
    { field: "customer", headerName: "Customer", width: 200, editable: true },
    { field: "city", headerName: "Destination", width: 160 },
    { field: "total", headerName: "Total", type: "number" },
    {
      field: "action",
      headerName: "Action",
      renderCell: ({ id }) => <Mui.Button onClick={() => setOrder(id)}>Cancel</Mui.Button>,
    },
  ]);
  const close = (reason) => {
    setOrder(null);
    if (!reason) return;
    report(`cancelled ${order} ${reason}`);
    setRows(rows.filter(({ id }) => id !== order));
    setNotice(`Order ${order} is cancelled`);
  };
  const rename = (row) => {
    report(`renamed ${row.id} ${row.customer}`);
    return row;
  };
  return (
    <Mui.Box sx={{ height: 420 }}>
      <DataGrid
        {...{ rows, columns }}
        showToolbar
        checkboxSelection
        disableRowSelectionOnClick
        processRowUpdate={rename}
        onRowSelectionModelChange={({ ids }) => ids.size && report(`selected ${[...ids]}`)}
      />
      <Cancellation order={order} onClose={close} />
      <Mui.Snackbar open={!!notice} message={notice} />
    </Mui.Box>
  );
}

createRoot(document.getElementById("root")).render(
  <Mui.Container>
    <Mui.CssBaseline />
    <Mui.Typography variant="h5">Order desk</Mui.Typography>
    <Form />
    <Orders />
  </Mui.Container>,
);
