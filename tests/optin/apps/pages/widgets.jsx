// Messages, numbers, lists and drags from seven libraries. Each reports what it was given.
import { DndContext, PointerSensor, useSensor, useSensors } from "@dnd-kit/core";
import { arrayMove, SortableContext, useSortable } from "@dnd-kit/sortable";
import Tooltip from "@mui/material/Tooltip";
import { useVirtualizer } from "@tanstack/react-virtual";
import { Button, InputNumber, message } from "antd";
import flatpickr from "flatpickr";
import "flatpickr/dist/flatpickr.css";
import { useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import Select from "react-select";
import { toast, Toaster } from "sonner";

const LEVELS = ["Novice", "Expert"].map((label) => ({ label, value: label }));

function Tree({ id }) {
  const { attributes, listeners, setNodeRef, transform } = useSortable({ id });
  const style = { padding: 8, width: 100, transform: transform && `translateY(${transform.y}px)` };
  return (
    <div ref={setNodeRef} style={style} {...attributes} {...listeners}>
      {id}
    </div>
  );
}

function Trees() {
  const [trees, setTrees] = useState(["Ash", "Birch", "Cedar"]);
  const sensors = useSensors(useSensor(PointerSensor, { activationConstraint: { delay: 250, tolerance: 5 } }));
  const drop = ({ active, over }) => {
    const moved = arrayMove(trees, trees.indexOf(active.id), trees.indexOf(over.id));
    setTrees(moved);
    report(moved.join());
  };
  return (
    <DndContext sensors={sensors} onDragEnd={drop}>
      <SortableContext items={trees}>
        {trees.map((id) => (
          <Tree key={id} id={id} />
        ))}
      </SortableContext>
    </DndContext>
  );
}

function Tickets() {
  const box = useRef(null);
  const list = useVirtualizer({ count: 400, getScrollElement: () => box.current, estimateSize: () => 30 });
  return (
    <div ref={box} style={{ height: 200, width: 300, overflow: "auto" }}>
      <div style={{ height: list.getTotalSize(), position: "relative" }}>
        {list.getVirtualItems().map(({ index, start }) => (
          <div key={index} style={{ position: "absolute", top: start }} onClick={() => report(`ticket ${index}`)}>
            Ticket {index}.
          </div>
        ))}
      </div>
    </div>
  );
}

function Page() {
  const [seats, setSeats] = useState(1);
  useEffect(() => {
    const onChange = (_, day) => report(day);
    flatpickr("#day", { defaultDate: "2027-05-10", disable: ["2027-05-04"], onChange });
  }, []);
  return (
    <>
      <Toaster />
      <Button onClick={() => message.error("Quota used up", 1)}>Publish</Button>
      <button onClick={() => toast.error("Disk full", { duration: 300 })}>Export</button>
      <InputNumber aria-label="Seats" max={437} value={seats} onChange={setSeats} />
      <button onClick={() => report(`booked ${seats}`)}>Book</button>
      <input id="day" aria-label="Day" />
      <Tooltip title="Duplicate">
        <span>
          <button style={{ width: 24, height: 24 }} onClick={() => report("duplicate")} />
        </span>
      </Tooltip>
      <Select aria-label="Level" isSearchable={false} options={LEVELS} onChange={({ value }) => report(value)} />
      <Trees />
      <Tickets />
    </>
  );
}

createRoot(document.getElementById("root")).render(<Page />);
