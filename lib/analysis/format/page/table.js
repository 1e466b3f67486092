/* The sortable table of functions. Only its first rows are ever in the page. */
const PAGE_ROWS = 100;

class FunctionTable {
  constructor(profile, onChoose) {
    this.labels = profile.labels;
    this.onChoose = onChoose;
    this.rows = this.columns = [];
    this.measure = this.filter = this.chosen = this.sortedBy = null;
    this.descending = true;
    this.limit = PAGE_ROWS;
    byId("more").onclick = () => {
      this.limit *= 4;
      this.fill();
    };
  }

  costColumn(title, part) {
    const { measure } = this, { side, all } = measure;

    return { title, style: "number", key: row => row[part][side], fill: (cell, row) => {
      cell.append(measure.number(row[part][side]), element("span", "", measure.share(row[part])));
      cell.style.setProperty("--share", `${100 * row[part][side] / all[side]}%`);
    } };
  }

  changeColumn(title, part) {
    const { measure } = this;

    return { title, style: "number", key: row => measure.change(row[part]).difference, fill: (cell, row) => {
      const change = measure.change(row[part]);

      cell.append(measure.difference(change));
      cell.title = measure.verdict(row[part]);
      cell.classList.add(change.ratio > 0 ? "grew" : change.ratio < 0 ? "shrank" : "same");
    } };
  }

  show(rows, measure) {
    const { labels } = this;

    this.rows = rows;
    this.measure = measure;
    this.columns = [
      this.costColumn("Self", "self"),
      this.costColumn("Total", "total"),
      ...measure.series.compared ?
        [this.changeColumn("Self change", "self"), this.changeColumn("Total change", "total")] : [],
      { title: "Function", style: "name", key: row => row.label,
        fill: (cell, row) => cell.append(cell.title = labels[row.label].text) },
      { title: "Object", style: "object", key: row => baseName(labels[row.label].object),
        fill: (cell, row) => cell.append(baseName(cell.title = labels[row.label].object)) },
    ];
    byId("columns").replaceChildren(...this.columns.map(column => this.heading(column)));
    this.sort(this.columns.find(column => column.title === this.sortedBy) ?? this.columns[0]);
  }

  heading(column) {
    const button = element("button", "", column.title);

    button.onclick = () => {
      this.descending = column.title === this.sortedBy ? !this.descending : column.style === "number";
      this.sort(column);
    };
    return column.heading = element("th", column.style, button);
  }

  sort(column) {
    const sign = this.descending ? -1 : 1, { side } = this.measure;

    this.sortedBy = column.title;
    for (const other of this.columns)
      other.heading.ariaSort = other !== column ? null : this.descending ? "descending" : "ascending";
    for (const row of this.rows)
      row.key = column.key(row);
    this.rows.sort((a, b) => a.key !== b.key ? (a.key < b.key ? -sign : sign) :
      b.total[side] - a.total[side] || a.label - b.label);
    this.narrow(this.filter);
  }

  /* Keeps the flagged labels; all, with null. */
  narrow(filter) {
    this.filter = filter;
    this.limit = PAGE_ROWS;
    this.fill();
    byId("functions").scrollTop = 0;
  }

  fill() {
    const rows = this.filter === null ? this.rows : this.rows.filter(row => this.filter[row.label]);
    const lines = document.createDocumentFragment();

    for (const row of rows.slice(0, this.limit))
      lines.append(this.line(row));
    if (lines.firstChild !== null)
      lines.firstChild.tabIndex = 0;
    byId("rows").replaceChildren(lines);
    byId("more").hidden = rows.length <= this.limit;
    byId("more").textContent = `Show more of the ${formatCount(rows.length)} functions`;
  }

  line(row) {
    const line = element("tr", row.label === this.chosen ? "chosen" : "");

    for (const column of this.columns)
      column.fill(line.appendChild(element("td", column.style)), row);
    line.tabIndex = -1;
    line.onclick = () => {
      this.choose(row.label === this.chosen ? null : row.label);
      line.classList.toggle("chosen", this.chosen !== null);
      this.onChoose();
    };
    line.onkeydown = event => {
      if (event.key === "Enter")
        line.click();
      else if (event.key === "ArrowDown" || event.key === "ArrowUp")
        (event.key === "ArrowUp" ? line.previousSibling : line.nextSibling)?.focus();
      else
        return;
      event.preventDefault();
    };
    return line;
  }

  choose(label) {
    this.chosen = label;
    byId("rows").querySelector(".chosen")?.classList.remove("chosen");
  }
}

