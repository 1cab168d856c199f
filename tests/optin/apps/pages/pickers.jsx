// Fields from four libraries. Each reports the value that it commits.
import { DateField } from "@mui/x-date-pickers/DateField";
import { AdapterDayjs } from "@mui/x-date-pickers/AdapterDayjs";
import { LocalizationProvider } from "@mui/x-date-pickers/LocalizationProvider";
import { TimeClock } from "@mui/x-date-pickers/TimeClock";
import { AutoComplete, Input, Select } from "antd";
import dayjs from "dayjs";
import $ from "jquery";
import { useEffect, useState } from "react";
import * as Aria from "react-aria-components";
import { createRoot } from "react-dom/client";
import addSelect2 from "select2";
import "select2/dist/css/select2.css";

const DEPOTS = Array.from({ length: 60 }, (_, i) => ({ value: `d${i}`, label: `Depot ${i}` }));
const CUSTOMERS = ["Alder Mill", "Birch Farm", "Birch Yard"];
const AIRPORTS = ["Lisbon", "Linz"];

function mountSelect2() {
  addSelect2(window, $);
  const transport = ({ data }, answer) => {
    const found = CUSTOMERS.filter((name) => name.includes(data.term));
    setTimeout(() => answer({ results: found.map((text) => ({ id: text, text })) }), 100);
  };
  $("#customer")
    .select2({ width: "200px", placeholder: "Customer", minimumInputLength: 2, ajax: { delay: 250, transport } })
    .on("change", (event) => report(event.target.value));
}

function Page() {
  const [start, setStart] = useState(dayjs("2027-01-15"));
  const [airports, setAirports] = useState([]);
  const search = (query) =>
    setAirports(AIRPORTS.filter((city) => city.startsWith(query)).map((city) => ({ value: `${city}, airport` })));
  useEffect(mountSelect2, []);
  return (
    <LocalizationProvider dateAdapter={AdapterDayjs}>
      <Select aria-label="Depot" options={DEPOTS} style={{ width: 200 }} onChange={(value) => report(value)} />
      <AutoComplete
        aria-label="Airport"
        options={airports}
        style={{ width: 200 }}
        showSearch={{ onSearch: search }}
        onSelect={(value) => report(value)}
      />
      <select id="customer" />
      <Input.OTP length={4} onChange={(code) => report(code)} />
      <DateField label="Start" value={start} onChange={setStart} />
      <button onClick={() => report(start.format("YYYY-MM-DD"))}>Save</button>
      <Aria.Slider aria-label="Minimum" maxValue={1000} step={10} onChangeEnd={(value) => report(value)}>
        <Aria.SliderTrack style={{ width: 300, height: 30, margin: 20 }}>
          <Aria.SliderThumb style={{ width: 14, height: 14, background: "red" }} />
        </Aria.SliderTrack>
      </Aria.Slider>
      <TimeClock views={["hours"]} ampm={false} onChange={(time) => report(`${time.hour()} h`)} />
    </LocalizationProvider>
  );
}

createRoot(document.getElementById("root")).render(<Page />);
