package load

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/tests/testdb"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Write([]byte(text)) //nolint:errcheck // A buffer never fails.
	w.Close()
	return packed.String()
}

func TestKeys(t *testing.T) {
	const pair = "id int NOT NULL, name varchar(20) NULL"
	all := map[string]func(*testing.T, *testdb.Database){}
	for name, c := range map[string]struct {
		table, file, content string
		keys                 []string
		selects, rows, fault string
	}{
		"columns by name":        {table: pair, content: "Name,No\nx,1\n", keys: []string{"columns.id=no"}, rows: "1,x"},
		"columns by position":    {table: pair, content: "x,skipped,1\n", keys: []string{"header=false", "columns={id: 3, name: 1}"}, rows: "1,x"},
		"positions with header":  {table: pair, content: "a,b\n1,x\n", keys: []string{"header=true", "columns=[id, name]"}, rows: "1,x"},
		"positions lose no row":  {table: pair, content: "1,x\n2,y\n", keys: []string{"columns=[id, name]"}, fault: "set header"},
		"fields":                 {table: pair, content: "a;b\nx;1\n", keys: []string{"header=true", "fields=[name, id]"}, rows: "1,x"},
		"a mapped field missing": {table: pair, content: "name\nx\n", keys: []string{"columns.id=no"}, fault: `wants the field "no"`},
		"an extra field":         {table: pair, content: "id,other\n1,x\n", fault: "line 1, column other"},
		"an extra field ignored": {table: pair, content: "id,other\n1,x\n", keys: []string{"extra_columns=ignore"}, rows: "1,NULL"},
		"a missing column":       {table: pair, content: "id\n1\n", keys: []string{"missing_columns=error"}, fault: "column name"},
		"a required column":      {table: pair, content: "name\nx\n", fault: "NOT NULL with no default"},
		"identity":               {table: "id int IDENTITY, name varchar(9)", content: "id,name\n7,x\n", fault: "set keep_identity"},
		"identity replaced":      {table: "id int IDENTITY, name varchar(9)", content: "id,name\n7,x\n", keys: []string{"keep_identity=false"}, rows: "1,x"},
		"identity ignored":       {table: "id int IDENTITY, name varchar(9)", content: "id,name\n7,x\n", keys: []string{"extra_columns=ignore"}, fault: "set keep_identity"},
		"identity kept aside":    {table: "id int IDENTITY, old int", content: "id\n7\n", keys: []string{"columns.old=id"}, rows: "1,7"},
		"keep_identity":          {table: "id int IDENTITY, name varchar(9)", content: "id,name\n7,x\n", keys: []string{"keep_identity=true"}, rows: "7,x"},
		"check_constraints":      {table: "id int CHECK (id > 0)", content: "id\n-1\n", keys: []string{"check_constraints=false", "table_lock=true"}, rows: "-1"},
		"sqlcmd's cut NULLs": {
			table: "paid bit, b tinyint, c varbinary(4), d varchar(9)", content: "paid,b,c,d\n----,-,-,-\nN,NUL,0xNULL,N\n\n(1 row affected)\n", rows: "NULL,NULL,NULL,N",
		},
		"gzip":           {table: pair, file: "a.csv.gz", content: gzipped("id,name\n1,x\n"), rows: "1,x"},
		"gzip cut short": {table: pair, file: "a.csv.gz", content: gzipped("id,name\n1,x\n")[:25], fault: "a.csv.gz"},
		"fixed": {
			table: pair, content: "id name\n  1x y \n", rows: "1,x y",
			keys: []string{"format=fixed", "fields=[{name: id, width: 3}, {name: name, width: 4}]"},
		},
		"jsonl": {
			table: "id int, a float, b float", content: `{"id":1,"a":1.5,"b":"2,5"}` + "\n" + `{"id":2}`,
			keys: []string{"format=jsonl", "decimal=,"}, rows: "1,1.5,2.5; 2,NULL,NULL",
		},
		"blob": {table: "file_path varchar(20), body varbinary(max)", content: "\x01\xff", keys: []string{"format=blob"}, rows: "a.csv,\x01\xff"},
		"blob, large": {
			table: "body nvarchar(max)", content: strings.Repeat("é", smallFile) + "end", keys: []string{"format=blob"},
			selects: fmt.Sprintf("SUBSTRING(body, %d, 9)", smallFile), rows: "éend",
		},
		"blob, in two columns": {
			table: "a varbinary(max), b varbinary(max)", content: strings.Repeat("x", 2*smallFile) + "end", keys: []string{"format=blob", "columns.a=content", "columns.b=content"},
			selects: fmt.Sprintf("SUBSTRING(a, %d, 9), SUBSTRING(b, %[1]d, 9)", 2*smallFile), rows: "xend,xend",
		},
		"blob, text": {table: "file_name varchar(20), body nvarchar(max)", content: "\ufeffé\n", keys: []string{"format=blob"}, rows: "a.csv,é\n"},
		"derive": {
			table: "qty int, price decimal(5,2), total decimal(9,2), code varchar(9), origin varchar(40)", content: "qty;price;raw;code\n\n3;1,25;x;ab\n",
			keys: []string{
				"decimal=,", "source_system=erp", "derive.total=qty * price", "derive.code=UPPER(code) + raw",
				`derive.origin=@source_system + "/" + @file_name + "/" + (DT_WSTR,9)@line`,
			},
			selects: "total, code, origin", rows: "3.75,ABx,erp/a.csv/3",
		},
		"derive from dates": {
			table: "seen date, at time(0), stamp datetimeoffset(0), y int, text varchar(40)", content: "seen,at,stamp\n2031-03-09,10:11:12,2031-03-09 10:00:00 +02:00\n",
			keys:    []string{"derive.y=YEAR(seen) + DATEPART(\"hh\", stamp)", "derive.text=LEFT((DT_WSTR,20)at, 8)"},
			selects: "y, text", rows: "2039,10:11:12",
		},
		"derive from the entry before": {
			table: "id int, tax int, total int, raw int", content: "id,raw\n1,5\n",
			keys: []string{"derive.total=id * 100", "derive.raw=0", "derive.tax=total / 10 + (DT_I4)raw"}, rows: "1,15,100,0",
		},
		"derive from a loose name": {
			table: "unit_price int, total int", content: "Unit Price\n25\n", keys: []string{"derive.total=[Unit Price] + [Unit Price]"}, rows: "25,50",
		},
		"derive from a loose key": {
			table: "unit_price int, total int", file: "a.json", content: `[{"Unit Price": 25}]`, keys: []string{"derive.total=[Unit Price] * 2"}, rows: "25,50",
		},
		"derive from one of two spellings": {
			table: "unit_price int, label varchar(9)", content: "Unit Price,unit_price\nx,7\n", keys: []string{"derive.label=[Unit Price]"}, rows: "7,x",
		},
		"derive fails": {table: "id int, half int", content: "id\n1\n0\n", keys: []string{"derive.half=2 / id"}, fault: "line 3, column half"},
		"create_table": {
			content: "No,name\n1,x\n2,\n", selects: "id + 1, name, twice, file_id - file_id", rows: "2,x,2,0; 3,NULL,4,0",
			keys: []string{"create_table=true", "columns.id=No", "derive.twice=(DT_I4)No * 2", "file_id_column=file_id"},
		},
		"create_table for blobs": {content: "ab", keys: []string{"create_table=true", "format=blob"}, rows: "a.csv,ab"},
	} {
		all[name] = func(t *testing.T, db *testdb.Database) {
			s := newSite(t, db, c.table)
			if name == "check_constraints" {
				s.db = connectTo(t, db.URL) // a Babelfish session on which a bulk copy was given up may check every later one
			}
			s.write(cmp.Or(c.file, "a.csv"), c.content)
			result := s.run(s.open(c.keys...)).results[0]
			if c.fault != "" {
				mentions(t, result.Err, c.fault)
			} else if result.Err != nil {
				t.Fatal(result.Err)
			}
			s.has("SELECT "+cmp.Or(c.selects, "*")+" FROM $t ORDER BY 1", c.rows)
		}
	}
	scenarios(t, all)
}

func TestOpenRefusesKeysThatCannotWork(t *testing.T) {
	s := newSite(t, testdb.New(t, testdb.SQLite), "id int IDENTITY, a varbinary(max), b varbinary(max)")
	for key, want := range map[string]string{
		"table=other":       "set create_table",
		"columns.nope=x":    `no column "nope"`,
		"derive.id=1":       "set keep_identity",
		"format=blob":       "set blob_column",
		"archive=.":         "where the files are",
		"files=../*.csv":    "outside the root",
		"file_id_column=no": `no column "no"`,
	} {
		_, err := Open(t.Context(), s.db, s.options(key), s.roots())
		mentions(t, err, want)
	}
	_, err := Open(t.Context(), s.db, s.options(), nil)
	mentions(t, err, "--root in=")
}

func TestDeriveSeesVariablesAsTheyWere(t *testing.T) {
	s := newSite(t, testdb.New(t, testdb.SQLite), "id int, origin text")
	region := "north"
	s.lookup = func(ref expr.Ref) (expr.Value, bool) { return expr.NewString(region), ref.Name == "region" }
	keys := s.options().Keys
	keys.Derive = []spec.Assignment{{Name: "origin", Value: `@region + "/" + region`}}
	l := s.openWith(s.resolve(&keys))
	region = "south"
	s.write("a.csv", "id\n1\n")
	s.write("b.csv", "id,region\n2,own\n")
	s.run(l)
	s.has("SELECT origin FROM $t ORDER BY id", "north/north; north/own")
}

func TestOptionsHoldNoSecret(t *testing.T) {
	lookup := func(expr.Ref) (expr.Value, bool) { return expr.NewString("hunter2").AsSensitive(), true }
	for _, keys := range []spec.Load{
		{Table: "t", Files: []spec.Template{"${key}/*"}},
		{Table: "t_${key}"},
		{Table: "t", Derive: []spec.Assignment{{Name: "a", Value: "@key"}}},
	} {
		_, err := NewOptions(&keys, lookup)
		mentions(t, err, "is sensitive")
	}
	options, err := NewOptions(&spec.Load{Table: "t", Derive: []spec.Assignment{{Name: "a", Value: "key"}}}, lookup)
	check(t, err)
	equal(t, "variables", len(options.Variables), 0)
}
