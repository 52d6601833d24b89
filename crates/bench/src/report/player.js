// Draws the boards of each player, and keeps them at the frame that its slider names.

/** The angle of each arrow, in degrees from pointing up. */
const ANGLES = { "↑": 0, "→": 90, "↓": 180, "←": 270 };
/** A lone arrow passes through the centre. Tied ones spread from it. */
const LONE_ARROW = "M0 -25L10 -9H2.5V25H-2.5V-9H-10Z";
const TIED_ARROW = "M0 -31L9 -17H2.5V2.5H-2.5V-17H-9Z";
const MILLISECONDS_PER_FRAME = 300;

function addShape(parent, name, attributes = {}) {
  const shape = document.createElementNS(parent.namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) shape.setAttribute(key, value);
  return parent.appendChild(shape);
}

/** Writes `text`, at a smaller size if it would not fit in a square. */
function write(shape, text, size) {
  shape.textContent = text.replaceAll("-", "−");
  shape.setAttribute("font-size", Math.min(size, 140 / text.length));
}

/** Three significant digits, as in the other pictures. */
function format(value) {
  if (!Number.isFinite(value)) return String(value).replace("Infinity", "∞");
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e6)) return value.toExponential(2);
  return size >= 1000 ? value.toFixed(0) : String(Number(value.toPrecision(3)));
}

function isDark(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue <= 125;
}

/** Adds a square, 100 units wide, to `board`. Returns a function that shows text like `-1.9→↓`. */
function addSquare(board, [column, row], mark, colourOf) {
  const centre = `translate(${100 * column + 50} ${100 * row + 50})`;
  const square = addShape(board, "g", { transform: centre });
  const fill = mark === "#" ? "#787878" : "#e4e4e4";
  const tile = addShape(square, "rect", { x: -49, y: -49, width: 98, height: 98, fill });
  const arrows = addShape(square, "g", { class: "arrows", transform: "translate(0 -14)" });
  const label = addShape(square, "text", { class: "mark" });
  const number = addShape(square, "text", { class: "value" });
  if (!"#·".includes(mark)) write(label, mark, 40);
  return (text) => {
    if (text === "·") return;
    const value = parseFloat(text.replace("inf", "Infinity"));
    const colour = colourOf(value) ?? fill;
    tile.setAttribute("fill", colour);
    square.setAttribute("fill", isDark(colour) ? "#fff" : "#1e1e1e");
    // The mark of a square that has a value moves into its corner.
    label.setAttribute("transform", "translate(-35 -33) scale(0.6)");
    const angles = [...text].map((arrow) => ANGLES[arrow]).filter((angle) => angle !== undefined);
    const d = angles.length === 1 ? LONE_ARROW : TIED_ARROW;
    arrows.replaceChildren();
    for (const angle of angles) addShape(arrows, "path", { d, transform: `rotate(${angle})` });
    number.setAttribute("y", angles.length > 0 ? 33 : 0);
    write(number, format(value), 27);
  };
}

/** Fills `board` with squares. Returns a function that shows the frame at an index. */
function addBoard(board, marks, columns, colourOf) {
  board.setAttribute("viewBox", `0 0 ${100 * columns} ${(100 * marks.length) / columns}`);
  const states = [];
  marks.forEach((mark, index) => {
    const show = addSquare(board, [index % columns, Math.floor(index / columns)], mark, colourOf);
    if (mark !== "#") states.push(show);
  });
  const frames = board.dataset.frames.split("\n");
  return (index) => {
    const squares = (frames[index] ?? frames[0]).split(" ");
    states.forEach((show, state) => show(squares[state]));
  };
}

for (const player of document.querySelectorAll(".player")) {
  const list = (name) => player.dataset[name].split("\n");
  const [marks, moments, colours] = ["marks", "moments", "colours"].map(list);
  const [columns, low, high] = ["columns", "low", "high"].map((name) => Number(player.dataset[name]));
  const colourOf = (value) => {
    const share = Math.min(Math.max((value - low) / (high - low || 1), 0), 1);
    return colours[Math.round(share * (colours.length - 1))];
  };
  player.querySelector(".key span").style.background = `linear-gradient(to right, ${colours})`;
  const boards = [...player.querySelectorAll("svg")].map((svg) => addBoard(svg, marks, columns, colourOf));
  const [button, slider, output] = player.querySelector(".controls").children;

  const show = (index) => {
    slider.value = index;
    slider.ariaValueText = output.value = moments[index];
    boards.forEach((showFrame) => showFrame(index));
  };
  let timer = null;
  const pause = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  const isAtEnd = () => slider.valueAsNumber === moments.length - 1;
  button.addEventListener("click", () => {
    if (timer !== null) return pause();
    if (isAtEnd()) show(0);
    button.textContent = "Pause";
    timer = setInterval(() => {
      show(slider.valueAsNumber + 1);
      if (isAtEnd()) pause();
    }, MILLISECONDS_PER_FRAME);
  });
  slider.addEventListener("input", () => {
    pause();
    show(slider.valueAsNumber);
  });
  show(0);
}
