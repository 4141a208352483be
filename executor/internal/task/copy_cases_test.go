package task

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/workpile/workpile/tests/testdb"
)

// The cases that the loader's tests run must give the same rows, and the same faults, through a copy.
func TestLoadCasesThroughCopy(t *testing.T) {
	paths, _ := filepath.Glob("../../load/testdata/cases/*/case.json")
	if len(paths) < 27 {
		t.Fatalf("found %d cases", len(paths))
	}
	tests := map[string]func(warehouse){}
	for _, path := range paths {
		tests[filepath.Base(filepath.Dir(path))] = func(w warehouse) { runCase(w, path) }
	}
	onEachEngine(t, tests)
}

func runCase(w warehouse, path string) {
	var c struct {
		Table, Select []string
		Load          map[string]any
		TSQLOnly      bool `json:"tsql_only"`
		Rows          [][]*string
		Error         *struct{ Column, Why string }
	}
	if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &c) != nil {
		w.Fatal(path, err)
	}
	name, columns := "case_"+filepath.Base(filepath.Dir(path)), strings.Join(c.Table, ", ")
	if len(c.Table) == 0 {
		w.Skip("only a load creates its table")
	} else if c.TSQLOnly && w.Engine == testdb.SQLite {
		w.Skip("needs T-SQL")
	} else if strings.Contains(columns, "rowversion") && w.IsBabelfish(w.T) {
		w.Skip("Babelfish has the type only behind a setting")
	}
	if w.Engine == testdb.SQLite {
		columns = strings.ReplaceAll(columns, "(max)", "")
	}
	w.exec("CREATE TABLE " + name + " (" + columns + ")")
	inputs, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "input*"))
	// A load's pattern passes over an unfinished upload, and a copy is given one name.
	inputs = slices.DeleteFunc(inputs, func(input string) bool { return filepath.Ext(input) == ".filepart" })
	for _, input := range inputs {
		from, to := map[string]any{"file": input}, map[string]any{"connection": "db", "table": name}
		keys := map[string]any{"from": from, "to": to}
		for key, value := range c.Load {
			switch key {
			case "columns":
				keys[key] = value
			case "max_rejects":
				from["errors"], to["errors"] = "discard", "discard"
			case "keep_identity", "fire_triggers":
				to[key] = value
			default:
				from[key] = value
			}
		}
		flow, _ := json.Marshal(keys)
		h := w.harness("tasks: {a: {copy: " + string(flow) + "}}")
		if c.Error == nil {
			h.succeeds()
		} else if h.fails(c.Error.Why); !strings.Contains(h.journal.Text(), c.Error.Column) {
			w.Errorf("no column is named in %s", h.journal.Text())
		}
	}

	var selected, want []string
	for _, column := range c.Select {
		declared := c.Table[slices.IndexFunc(c.Table, func(d string) bool { return strings.HasPrefix(d, column+" ") })]
		selected = append(selected, w.AsText(column, declared))
	}
	for _, row := range c.Rows {
		texts := make([]string, len(row))
		for i, value := range row {
			if texts[i] = "NULL"; value != nil {
				texts[i] = "<" + *value + ">"
			}
		}
		want = append(want, strings.Join(texts, ","))
	}
	w.expect("SELECT "+cmp.Or(strings.Join(selected, ", "), "1")+" FROM "+name+" ORDER BY id", strings.Join(want, "|"))
}

func TestCopyReadsAFileAsALoadDoes(t *testing.T) {
	const ordered = "order_id int, note varchar(9), day date"
	tests := map[string]func(warehouse){}
	for name, c := range map[string]struct{ columns, file, from, flow, want, fault string }{
		"null_values":       {columns: ordered, file: "order_id,note\n1,\n2,NA\n\"NA\",\"NA\"\n", from: "null_values: [NA]", want: "NULL,NA,NULL|1,NULL,NULL|2,NULL,NULL"},
		"proven_null":       {columns: ordered, file: "order_id,note,day\n1,NULL,NULL\n", want: "1,NULL,NULL"},
		"unclear_null":      {columns: ordered, file: "order_id,note\n1,NULL\n2,x\n", fault: "set null_values"},
		"null_as_a_word":    {columns: ordered, file: "order_id,note\n1,NULL\n", from: `null_values: [""]`, want: "1,NULL,NULL"},
		"as_ssis_reads":     {columns: ordered, file: "order_id,note\r\n1,\\N\r\n2,=\"7\"\r\n3,a\nb\r\n", from: "verbatim: true, line_ending: crlf", want: "1,\\N,NULL|2,=\"7\",NULL|3,a\nb,NULL"},
		"day_first":         {columns: ordered, file: "order_id,day\n1,03/04/2031\n2,19/04/2031\n", want: "1,NULL,2031-04-03|2,NULL,2031-04-19"},
		"typed_day_first":   {columns: ordered, file: "1,03/04/2031\n2,19/04/2031\n", from: "fields: [order_id, {name: day, type: date}]", want: "1,NULL,2031-04-03|2,NULL,2031-04-19"},
		"renamed_day_first": {columns: ordered, file: "n,d\n1,03/04/2031\n2,19/04/2031\n", flow: "steps: [{where: 'n == \"1\"'}], columns: {order_id: n, day: d}", want: "1,NULL,2031-04-03"},
		"changed_day":       {columns: ordered, file: "order_id,day\n1,03/04/2031\n2,19/04/2031\n", flow: "derive: {day: TRIM(day)}", fault: "set date_format"},
		"loose_names":       {columns: ordered, file: "Report\nOrder ID;[Note]\n1;x\n", flow: "derive: {note: 'note + (DT_WSTR,9)[Order ID]'}", want: "1,x1,NULL"},
		"typed_operands":    {columns: ordered, file: "order_id,day\n1,03/04/2031\n2,19/04/2031\n", flow: "derive: {note: 'order_id + order_id + MONTH(day)'}", want: "1,6,2031-04-03|2,8,2031-04-19"},
		"renamed_operand":   {columns: ordered, file: "n\n4\n", flow: "steps: [{sort: {by: [n]}}], derive: {m: n * n}, columns: {order_id: n, note: m}", want: "4,16,NULL"},
		"unfit_operand":     {columns: ordered, file: "order_id\nfour\n", flow: "derive: {note: order_id * 2}", fault: `line 2: column order_id, value "four"`},
		"failed_derive":     {columns: ordered, file: "order_id\n1\n0\n", flow: "derive: {note: 1 / order_id}", fault: "in.csv: line 3: derive note"},
		"text_in_a_step":    {columns: ordered, file: "order_id\n1\n", flow: "steps: [{derive: {note: order_id + order_id}}]", want: "1,11,NULL"},
		"loose_after_steps": {columns: ordered, file: "Order ID,x\n1,y\n", flow: "steps: [{where: 'x == \"y\"'}], columns: {order_id: order_id}", want: "1,NULL,NULL"},
		"no_header":         {columns: ordered, file: "1|x|2031-03-09\n", from: "header: false", want: "1,x,2031-03-09"},
		"offset":            {columns: "order_id int, note text, day datetime2", file: "order_id,day\n1,2031-03-09 10:11:12+02:00\n", fault: "lose the offset"},
		"typed_offset":      {columns: "order_id int, note text, day datetime2", file: "2031-03-09 10:11:12+02:00\n", from: "fields: [{name: day, type: datetimeoffset}]", fault: "lose the offset"},
	} {
		tests[name] = func(w warehouse) {
			w.Chdir(w.TempDir())
			w.writeFile("in.csv", c.file)
			w.exec("CREATE TABLE " + name + "_t (" + c.columns + ")")
			h := w.harness("tasks: {a: {copy: {from: {file: in.csv, " + c.from + "}, to: {connection: db, table: " + name + "_t}, " + c.flow + "}}}")
			if c.fault != "" {
				h.fails(c.fault)
			} else {
				h.succeeds()
			}
			w.expect("SELECT order_id, note, CAST(day AS varchar(10)) FROM "+name+"_t ORDER BY order_id", c.want)
		}
	}
	onEachEngine(t, tests)
}

func TestCopyDerivesAlikeBeforeAndAfterItMakesItsTable(t *testing.T) {
	onEachEngine(t, map[string]func(warehouse){"sum": func(w warehouse) {
		w.Chdir(w.TempDir())
		w.writeFile("in.csv", "a,b\n1,2\n")
		for range 2 {
			w.harness("tasks: {a: {copy: {from: {file: in.csv}, derive: {total: a + b}, to: {connection: db, table: sums, create_table: true}}}}").succeeds()
		}
		w.expect("SELECT total FROM sums", "3|3")
	}})
}

func TestCopyDerivesAsALoadDoes(t *testing.T) {
	const keys = "derive: {total: '[Unit Price] + qty', label: zip + zip}"
	tests := map[string]func(warehouse){}
	for name, content := range map[string]string{
		"loose.csv":  "Unit Price,qty,zip\n25,2,10\n",
		"strict.csv": "unit_price,qty,zip\n25,2,10\n",
		"typed.json": `[{"Unit Price": 25, "qty": 2, "zip": 10}]`,
	} {
		tests[name] = func(w warehouse) {
			w.Chdir(w.TempDir())
			w.writeFile(name, content)
			table := strings.Replace(name, ".", "_", 1)
			w.exec("CREATE TABLE " + table + " (unit_price int, qty int, zip varchar(9), total int, label varchar(9))")
			w.harness("tasks: {a: {copy: {from: {file: " + name + "}, to: {connection: db, table: " + table + "}, " + keys + "}}}").succeeds()
			w.expect("SELECT * FROM "+table, "25,2,10,27,1010")
		}
	}
	onEachEngine(t, tests)
}
