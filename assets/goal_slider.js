// The slider of components/goal_slider.py. Its value is an index into the list of a goal's steps.
(() => {
  // A metric has no level, so there the slider offers costs.
  function read({ scales, ids }, values) {
    const fields = Object.fromEntries(values.map((value, at) => [ids[at][0], value]));
    const kind = fields.kind in scales ? fields.kind : "cost";
    const number = (name) => parseFloat(String(fields[name]).replace(",", "."));
    const level = kind === "cost" ? number("fn") / number("fp") : number(kind);
    const gaps = scales[kind].steps.map((step) => Math.abs(Math.log(step / level)));
    const place = level > 1e9 ? gaps.length - 1 : Math.max(gaps.indexOf(Math.min(...gaps)), 0);
    const { title } = scales[kind];
    const invitation = `Or drag to set the ${title[0].toLowerCase()}${title.slice(1)}`;
    return { kind, place, ...scales[kind], title: kind === fields.kind ? title : invitation };
  }

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.goalSlider = {
    follow(stores, ...values) {
      const sliders = stores.map((store) => read(store, values));
      const props = [(s) => s.place, (s) => s.steps.length - 1, (s) => s.marks, (s) => s.title];
      return props.map((prop) => sliders.map(prop));
    },
    move(to, store, ...values) {
      const { kind, place, steps } = read(store, values);
      if (to === place || steps[to] === undefined) return; // it only followed the fields
      const level = String(steps[to]);
      const changes = kind === "cost" ? { fp: "1", fn: level, kind } : { [kind]: level };
      for (const [name, id] of store.ids) {
        if (name in changes) dash_clientside.set_props(id, { value: changes[name] });
      }
    },
  };
})();
