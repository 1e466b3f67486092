/* The menus of event, process and thread. */
const MENU_ITEMS = 2000;

class Choices {
  constructor(profile, onChange) {
    this.profile = profile;
    /* Ids mean nothing across two runs, so a comparison goes by names alone. */
    this.byName = profile.baseline !== null;
    profile.series.forEach((series, index) => {
      if (series.samples > 0)
        byId("event").add(new Option(series.title, index));
    });
    for (const id of ["event", "process", "thread"])
      byId(id).onchange = () => {
        this.refill();
        onChange();
      };
    this.refill();
  }

  get series() {
    return Number(byId("event").value);
  }

  /* The items that a thread belongs to, in each menu. */
  processItems({ process, pid }) {
    return this.byName ? [process] : [process, `${process} (pid ${pid})`];
  }

  threadItems({ name, tid }) {
    return [this.byName ? name : `${name} (tid ${tid})`];
  }

  inProcess(thread) {
    return this.process === null || this.processItems(thread).includes(this.process);
  }

  keeps(thread) {
    return this.inProcess(thread) && (this.thread === null || this.threadItems(thread).includes(this.thread));
  }

  refill() {
    const amounts = this.profile.threadAmounts(this.series);

    this.process = this.fill(byId("process"), amounts, thread => this.processItems(thread));
    this.thread = this.fill(byId("thread"), amounts,
      thread => this.inProcess(thread) ? this.threadItems(thread) : []);
  }

  /* Lists the busiest first. Returns the choice if it is still there, or null. */
  fill(menu, amounts, itemsOf) {
    const chosen = menu.value, totals = new Map();

    this.profile.threads.forEach((thread, index) => {
      if (amounts[index] > 0)
        for (const item of itemsOf(thread))
          totals.set(item, (totals.get(item) ?? 0) + amounts[index]);
    });
    /* A name that one process has to itself needs no second item. */
    if (menu.id === "process" && !this.byName)
      for (const [name, one] of this.profile.threads.map(itemsOf))
        if (totals.get(name) === totals.get(one))
          totals.delete(name);
    const items = [...totals].sort((a, b) => b[1] - a[1]).slice(0, MENU_ITEMS).map(([item]) => item);

    menu.replaceChildren(new Option(totals.size > items.length ? `all (${items.length} busiest listed)` : "all", ""),
      ...items.map(item => new Option(item, `=${item}`, false, `=${item}` === chosen)));
    return menu.value === "" ? null : menu.value.slice(1);
  }
}

