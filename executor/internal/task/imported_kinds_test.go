package task

import (
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/workpile/workpile/catalog/dtsx"
	"github.com/workpile/workpile/catalog/place"
	"github.com/workpile/workpile/catalog/spec"
	"github.com/workpile/workpile/tests/testdb"
	"github.com/workpile/workpile/tests/teststore"
)

// importerSamples is absolute, since imported leaves the package's directory.
var importerSamples, _ = filepath.Abs("../../../catalog/dtsx/testdata/kinds")

// imported converts one of the importer's samples, with pairs of old and new text, and moves to an empty directory.
// It returns what starts a run on the warehouse.
func (w warehouse) imported(name string, changes ...string) func() *harness {
	w.Helper()
	dir := w.TempDir()
	for _, file := range []string{name + ".dtsx", path.Dir(name) + "/Warehouse.conmgr", "Project.params"} {
		text, err := os.ReadFile(filepath.Join(importerSamples, file))
		if err != nil {
			w.Fatal(err)
		}
		w.writeFile(filepath.Join(dir, path.Base(file)), strings.NewReplacer(changes...).Replace(string(text)))
	}
	result, err := dtsx.Import(dir)
	if err != nil || result.Report.Complete() != 1 {
		w.Fatal(err, result)
	}
	project := spec.New[spec.Project]()
	project.Name, project.Connections = "kinds", []spec.Connection{{Name: "Warehouse", URL: spec.Template(w.URL)}}
	project.Parameters = []spec.Parameter{{Name: "Inbox", Type: spec.TypeString, Default: new(".")}, {Name: "Least", Type: spec.TypeInt32, Default: new("2")}}
	w.Chdir(w.TempDir())
	return func() *harness {
		return newHarness(w.T, string(result.Files[path.Base(name)+".yaml"]), spec.ProjectFile, string(spec.Marshal(project)))
	}
}

// testImportedWorkbook unpivots a sheet into a table, and pivots the table into a new sheet of the same workbook.
func testImportedWorkbook(w warehouse) {
	w.exec("CREATE TABLE planned (shop int, month int, amount float)")
	run := w.imported("Workbook")
	w.harness(`tasks: {a: {export: {connection: db, file: plan.xlsx, sheet: Plan 31, query:
  "SELECT 1 AS [Shop no.], 1.5 AS Jan, 2.5 AS Feb UNION ALL SELECT 2, NULL, 4 ORDER BY 1"}}}`).succeeds()
	run().succeeds()
	w.expect("SELECT * FROM planned ORDER BY 1, 2", "1,1,1.5|1,2,2.5|2,2,4")
	w.exec("DELETE FROM planned")
	run().succeeds()
	w.harness(`tasks: {a: {copy: {from: {file: plan.xlsx, sheet: Totals}, to: {file: totals.csv}}}}`).succeeds()
	w.expectFile("totals.csv", "Shop,First,Second\r\n"+strings.Repeat("1,1.5,2.5\r\n2,,4\r\n", 2))
}

// testImportedFiles runs SQL from a file, an empty script, a Bulk Insert, a flat file, and a query with a project's parameter.
func testImportedFiles(w warehouse) {
	run := w.imported("Files")
	w.writeFile("tables.sql", "\ufeffCREATE TABLE bulk_rows (id int, name varchar(9) DEFAULT 'none', due date)\r\nGO\r\n"+
		"CREATE TABLE flat_rows (id int, note varchar(20))\r\nGO\r\nCREATE TABLE narrow_rows (id int, name varchar(9))")
	w.writeFile("bulk.txt", "id|name|due\n1|Bergen|3/4/2031\n2|\"K\xf6\"|\n3||2031-05-06\n")
	w.writeFile("flat.csv", "id,note\r\n1,a\nb\r\n\r\n,\r\n4,c,d\r\n5\r\n")
	run().succeeds()
	w.expect("SELECT id, name, CAST(due AS varchar(10)) FROM bulk_rows ORDER BY id", `1,Bergen,2031-03-04|2,"Kö",NULL|3,none,2031-05-06`)
	w.expect("SELECT * FROM flat_rows ORDER BY id", "NULL,NULL|NULL,NULL|1,a\nb|4,c,d|5,NULL")
	w.expect("SELECT * FROM narrow_rows ORDER BY id", `2,"Kö"|3,none`)

	w.writeFile("tables.sql", "UPDATE bulk_rows SET id = 9")
	run().fails("does not fit (DT_WSTR,4)")
}

// provideFiles gives the package Files its tables, and the texts for its Bulk Insert and its flat file. It follows imported.
func (w warehouse) provideFiles(bulk, flat string) {
	w.Helper()
	w.exec("CREATE TABLE narrow_rows (id int, name text); CREATE TABLE flat_rows (id int, note text)")
	w.writeFile("tables.sql", "CREATE TABLE bulk_rows (id int, name text)")
	w.writeFile("bulk.txt", bulk)
	w.writeFile("flat.csv", flat)
}

// testImportedBulkIdentity reads a field for the identity column, as BULK INSERT does, and stores it only with KeepIdentity.
func testImportedBulkIdentity(w warehouse) {
	id := "int IDENTITY"
	if w.Engine == testdb.SQLite {
		id = "INTEGER PRIMARY KEY AUTOINCREMENT"
	}
	w.exec("CREATE TABLE bulk_numbered (id " + id + ", name varchar(9))")
	changes := []string{"bulk_rows", "bulk_numbered"}
	for _, task := range []string{"Tables", "Flat", "Narrow"} {
		changes = append(changes, `DTS:refId="`+task+`"`, `DTS:Disabled="True" DTS:refId="`+task+`"`)
	}
	anew, kept := w.imported("Files", changes...), w.imported("Files", append(changes, `FirstRow="2"`, `FirstRow="2" KeepIdentity="True"`)...)
	w.writeFile("bulk.txt", "id|name\n70|Ulm\n|Bonn\n")
	anew().succeeds()
	w.writeFile("bulk.txt", "id|name\n90|Kiel\n")
	kept().succeeds()
	w.expect("SELECT id, name FROM bulk_numbered ORDER BY id", "1,Ulm|2,Bonn|90,Kiel")
}

// TestImportedFileNamesItsPath gives the path to good rows and to redirected ones, and reads a package's parameter that hides the project's.
func TestImportedFileNamesItsPath(t *testing.T) {
	const (
		mapping = `<inputColumns><inputColumn lineageId="Bad[origin]" externalMetadataColumnId="note" /></inputColumns>
<externalMetadataColumns><externalMetadataColumn refId="note" name="note" /></externalMetadataColumns>`
		rejects = `</output><output refId="Bad" isErrorOut="true"><outputColumns><outputColumn name="origin" lineageId="Bad[origin]" /></outputColumns></output></outputs></component>
<component name="Rejects" componentClassID="Microsoft.OLEDBDestination"><properties><property name="OpenRowset">bad_rows</property></properties>
<connections><connection connectionManagerID="{DB}" /></connections><inputs><input refId="Rejects in">` + mapping + `</input></inputs><outputs><output><externalMetadataColumns>`
		field = `<externalMetadataColumn refId="Read.note" name="note" dataType="wstr" length="20" />`
		least = `<DTS:PackageParameters><DTS:PackageParameter DTS:ObjectName="Least" DTS:DataType="3" DTS:DTSID="{01020304-1234-4ABC-8DEF-0123456789AB}">
<DTS:Property DTS:Name="ParameterValue">3</DTS:Property></DTS:PackageParameter></DTS:PackageParameters>`
	)
	w := warehouse{t, testdb.New(t, testdb.SQLite)}
	run := w.imported("Files", "<DTS:ConnectionManagers>", least+"<DTS:ConnectionManagers>", "{0A0B0C0D-EDCB", "{01020304-EDCB",
		`true</property></properties>`, `true</property><property name="FileNameColumnName">origin</property></properties>`,
		`dataType="i4" truncationRowDisposition`, `dataType="i4" errorRowDisposition="RedirectRow" truncationRowDisposition`,
		field, `<externalMetadataColumn refId="Read.note" name="origin" /></externalMetadataColumns>`+rejects,
		"</paths>\n        </pipeline>\n      </DTS:ObjectData>\n    </DTS:Executable>\n    <DTS:Executable DTS:refId=\"Narrow\"",
		`<path startId="Bad" endId="Rejects in" /></paths></pipeline></DTS:ObjectData></DTS:Executable><DTS:Executable DTS:refId="Narrow"`)
	w.exec("CREATE TABLE bad_rows (note text)")
	w.provideFiles("id|name\n2|Ulm\n3|Bonn\n", "id,note\r\n1,a\r\nx,b\r\n")
	run().succeeds()
	w.expect("SELECT * FROM flat_rows", "1,flat.csv")
	w.expect("SELECT * FROM bad_rows", "flat.csv")
	w.expect("SELECT * FROM narrow_rows", "3,Bonn")
}

// testImported2008 loops over items of two columns, and joins each one's rows to their makers.
func testImported2008(w warehouse) {
	w.exec("CREATE TABLE old_parts (id int, kind varchar(9)); CREATE TABLE old_makers (id int, name varchar(9)); CREATE TABLE old_out (id int, label varchar(20))")
	w.exec("INSERT INTO old_parts VALUES (1, 'nut'), (2, 'bolt'), (3, 'nut'), (4, 'pin'); INSERT INTO old_makers VALUES (1, 'Acme'), (2, 'Brio'); INSERT INTO old_out VALUES (0, 'stale')")
	w.imported("Old")().succeeds()
	w.expect("SELECT * FROM old_out ORDER BY id", "10,ACME|200,BRIO")
}

func TestImportedPackagesReadOtherEngines(t *testing.T) {
	testdb.EachSource(t, func(t *testing.T, shop *testdb.Database) {
		w := warehouse{t, testdb.New(t, testdb.SQLite)}
		w.exec("CREATE TABLE doubled (id int, amount float)")
		shop.Exec(t, "CREATE TABLE marks2 (id int); CREATE TABLE orders (id int, amount decimal(9,2)); INSERT INTO orders VALUES (1, 1), (2, 1.25), (2, 2), (3, 4)")
		server, _ := url.Parse(shop.URL)
		password, _ := server.User.Password()
		t.Setenv("SHOP_PASSWORD", url.PathEscape(password))
		changes := []string{"Host=db2;Port=5432;Database=shop;Username=etl",
			"Host=" + server.Hostname() + ";Port=" + server.Port() + ";Database=" + shop.Name + ";Username=" + server.User.Username()}
		if shop.Engine == testdb.MySQL {
			changes = append(changes, "Npgsql.NpgsqlConnection", "MySql.Data.MySqlClient.MySqlConnection", "Mode=Disable", "Mode=None")
		}
		w.imported("Engine", changes...)().succeeds()
		w.expect("SELECT * FROM doubled ORDER BY id", "2,6.5|3,8")
		warehouse{t, shop}.expect("SELECT id FROM marks2 ORDER BY id", "2|3")
	})
}

// TestImportedPackagesUseBlobs uploads files, copies one blob to another through a data flow, and downloads that.
func TestImportedPackagesUseBlobs(t *testing.T) {
	store, w := teststore.New(t, place.Azure), warehouse{t, testdb.New(t, testdb.SQLite)}
	t.Setenv("LAKE_KEY", store.Password)
	run := w.imported("Blobs", "AccountName=acme;EndpointSuffix=core.windows.net", "AccountName="+store.User+";BlobEndpoint="+store.Settings.Get("endpoint"),
		"landing", store.Host, "today", strings.TrimPrefix(store.Path, "/"))
	w.writeFile("Orders.CSV", "id;town\r\n007;Köln\r\n8;\r\n")
	w.writeFile("notes.txt", "not uploaded")
	run().succeeds()
	w.expectFile("back/towns.csv", "Köln|7\r\n|8\r\n")
	w.expectFile("back/Orders.CSV", "id;town\r\n007;Köln\r\n8;\r\n")
	if entries, _ := os.ReadDir("back"); len(entries) != 2 {
		t.Errorf("got %v", entries)
	}
}

// testImportedCaches fills a cache and a raw file, searches the one, and sorts and joins the other without regard to case.
func testImportedCaches(w warehouse) {
	w.exec("CREATE TABLE cache_codes (code int, name varchar(9), since date, price decimal(9,2)); CREATE TABLE cache_sales (id int, code int, since date)")
	w.exec("CREATE TABLE cache_names (id int, name varchar(9)); CREATE TABLE cache_found (id int, name varchar(9), price decimal(9,2))")
	w.exec("CREATE TABLE cache_paired (id int, name varchar(9), since date, price decimal(9,2))")
	w.exec(`INSERT INTO cache_codes VALUES (1, 'Nut', '2031-01-02', 1.25), (1, 'NUT', '2031-01-02', 2.25), (2, 'NULL', '2031-01-03', 3.25), (NULL, '', NULL, 4.25)`)
	w.exec("INSERT INTO cache_sales VALUES (1, 1, '2031-01-02'), (2, 2, '2031-01-03'), (3, 2, '2031-01-04'), (4, NULL, NULL)")
	w.exec("INSERT INTO cache_names VALUES (1, 'nuT'), (2, 'null'), (3, ''), (4, 'pin')")
	inMemory, inFile := w.imported("Caches"), w.imported("Caches", `UseFile="False"`, `UseFile="True"`)
	for _, run := range []func() *harness{inMemory, inFile} {
		run().succeeds()
		w.expect("SELECT * FROM cache_found ORDER BY id", "1,Nut,1.25|2,NULL,3.25|4,,4.25")
		w.expect("SELECT id FROM cache_found WHERE name IS NOT NULL ORDER BY id", "1|2|4")
		w.expect("SELECT id, name, CAST(since AS varchar(10)), price FROM cache_paired ORDER BY id", "1,Nut,2031-01-02,1.25|2,NULL,2031-01-03,3.25|3,,NULL,4.25")
		w.exec("DELETE FROM cache_found; DELETE FROM cache_paired")
	}
	w.exec("DELETE FROM cache_codes")
	for _, run := range []func() *harness{inMemory, inFile} {
		run().succeeds()
		w.expect("SELECT COUNT(*) FROM cache_found UNION ALL SELECT COUNT(*) FROM cache_paired", "0|0")
	}
	w.imported("Caches", `DTS:From="Fill" DTS:To="Search"`, `DTS:From="Search" DTS:To="Fill"`)().fails("no task has filled the rowset cache_Codes")
}

// testImportedForcedResult goes on from a failed task as from a success, though its transaction is undone and its error counts.
func testImportedForcedResult(w warehouse) {
	w.exec("CREATE TABLE forced_log (what varchar(9))")
	run := w.imported("Forced")
	run().fails("forced_gone")
	w.expect("SELECT what FROM forced_log ORDER BY what", "either|success")
	w.exec("DELETE FROM forced_log; CREATE TABLE forced_gone (id int)")
	run().succeeds()
	w.expect("SELECT what FROM forced_log ORDER BY what", "either|success|tried")
}

// TestImportedRangeEndsAtItsLastRow counts the rows of the sheet, blank ones too.
func TestImportedRangeEndsAtItsLastRow(t *testing.T) {
	w := warehouse{t, testdb.New(t, testdb.SQLite)}
	w.exec("CREATE TABLE planned (shop int, month int, amount float)")
	run := w.imported("Workbook", "'Plan 31$'", "Plan$A02:D5")
	w.harness(`tasks: {a: {export: {connection: db, file: plan.xlsx, sheet: Plan, query: "VALUES ('Shop no.', 'Jan', 'Feb', NULL),
  (1, 1.5, NULL, NULL), (NULL, NULL, NULL, NULL), (2, NULL, 4, NULL), ('Total', 1.5, 4, 'checked')"}}}`).succeeds()
	run().succeeds()
	w.expect("SELECT * FROM planned ORDER BY 1, 2", "1,1,1.5|2,2,4")
}
