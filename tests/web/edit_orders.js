// Plays random orders of edits, writes, rewinds, reloads, choices and saves on the page's own modules.
// The disk is a variable here. Each line of the file is a setting, and each value is written only once, so a plain
// table of what each writer has set says what must be on show, what must clash, and what may be saved.
async (seeds) => {
  const load = (name) => import(new URL(name, document.querySelector("script[type=module]").src));
  const [{ Buffers }, { Drafts }] = await Promise.all([load("buffers.js"), load("drafts.js")]);
  const PATH = "popup.css";
  const NAMES = ["width", "height", "padding", "margin"];
  let disk;

  const read = () => ({ kind: "text", version: disk, about: "", text: disk });
  window.fetch = async (url, { body }) => {
    if (url === "api/read") return Response.json(read());
    const [{ text, version }] = JSON.parse(body).files;
    if (version !== disk) return Response.json({ outcomes: [{ path: PATH, code: "clash", message: "It changed." }] });
    disk = text;
    return Response.json({ outcomes: [{ path: PATH, saved: read() }] });
  };

  // A setting has its line, and perhaps a line that the other writer has added just below it.
  const lineOf = (name, value) => `  ${name}: ${value}px;`;
  const textOf = (values, below) =>
    NAMES.map((name) => [`.${name} {`, lineOf(name, values[name]), below[name] ?? [], "}\n"].flat().join("\n")).join("");

  async function play(seed) {
    let state = seed;
    const random = (count) => {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      return Math.floor((state / 2 ** 32) * count);
    };
    const pick = (list) => list[random(list.length)];
    const first = Object.fromEntries(NAMES.map((name) => [name, 0]));
    let [base, mine, theirs, below, latest] = [{ ...first }, { ...first }, { ...first }, {}, 0];
    const earlier = [];
    const clashing = () => NAMES.filter((name) => theirs[name] !== base[name] && theirs[name] !== mine[name]);
    let buffers;

    async function open() {
      buffers = new Buffers();
      await buffers.resume(new Drafts(`seed ${seed}`));
      await buffers.show(PATH);
    }

    function takeIn() {
      for (const name of NAMES) {
        if (mine[name] === base[name]) mine[name] = theirs[name];
        if (mine[name] === theirs[name]) base[name] = theirs[name];
      }
    }

    function write(values, lines) {
      earlier.push([theirs, below]);
      [theirs, below, disk] = [values, lines, textOf(values, lines)];
    }

    const writes = {
      write: (name) => write({ ...theirs, [name]: ++latest }, below),
      "add a line below": (name) => write(theirs, { ...below, [name]: `  /* note ${++latest} */` }),
      rewind: () => write(...pick(earlier)),
    };

    async function save() {
      const before = disk;
      const isRefused = await buffers.save().then(
        () => false,
        () => true,
      );
      takeIn();
      if (isRefused !== clashing().length > 0) throw new Error(`The save was ${isRefused ? "" : "not "}refused.`);
      if (isRefused && disk !== before) throw new Error("A clash was saved.");
      if (!isRefused) [base, theirs] = [{ ...mine }, { ...mine }];
      if (disk !== textOf(theirs, below)) throw new Error(`The disk holds\n${disk}`);
    }

    const steps = {
      edit(name) {
        const { view, text } = buffers.current;
        const old = lineOf(name, mine[name]);
        const from = text.indexOf(old);
        mine[name] = ++latest;
        view.dispatch({ changes: { from, to: from + old.length, insert: lineOf(name, mine[name]) } });
      },
      async reload(name) {
        buffers.store();
        buffers.current.view.destroy();
        if (random(2)) writes.write(name);
        await open();
        takeIn();
      },
      async "close and recover"(name) {
        await buffers.close(buffers.current);
        if (random(2)) writes.write(name);
        await (buffers.setAside.length ? buffers.recover(buffers.setAside[0]) : buffers.show(PATH));
        takeIn();
      },
      choose() {
        const [name] = clashing();
        const side = pick(["mine", "theirs"]);
        buffers.current.keep(side);
        if (name) [base[name], mine[name]] = [theirs[name], { mine, theirs }[side][name]];
      },
      async "empty it and write"(name) {
        disk = "";
        await buffers.catchUp();
        await steps.write(name);
      },
      save,
      async "save across a write"(name) {
        if (buffers.current.dirty && !clashing().length) writes.write(name);
        await save();
      },
    };
    for (const [title, change] of Object.entries(writes)) {
      steps[title] = async (name) => {
        change(name);
        await buffers.catchUp();
        takeIn();
      };
    }

    disk = textOf(theirs, below);
    earlier.push([theirs, below]);
    await open();
    const done = [];
    let clashes = 0;
    try {
      while (done.length < 25) {
        const [title, name] = [pick([...Object.keys(steps), "edit", "edit", "write"]), pick(NAMES)];
        done.push(`${title} ${name}`);
        await steps[title](name);
        const { text, clashes: found } = buffers.current;
        const expected = clashing().map((one) => [[lineOf(one, mine[one])], [lineOf(one, theirs[one])]]);
        if (text !== textOf(mine, below)) throw new Error(`The editor holds\n${text}\nand not\n${textOf(mine, below)}`);
        if (JSON.stringify(found.map((one) => [one.mine, one.theirs])) !== JSON.stringify(expected))
          throw new Error(`The clashes are ${JSON.stringify(found)}, and not ${JSON.stringify(expected)}`);
        clashes += found.length;
      }
    } catch (error) {
      throw new Error(`Seed ${seed}, after ${done.join(", ")}: ${error.message}`);
    }
    await buffers.close(buffers.current);
    return clashes;
  }

  let clashes = 0;
  for (const seed of seeds) clashes += await play(seed);
  return clashes;
};
