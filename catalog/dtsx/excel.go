package dtsx

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/workpile/workpile/catalog/spec"
)

// isWorkbook also tells an OLE DB connection that goes through the Excel driver.
func isWorkbook(kind string, settings *element) bool {
	return kind == "EXCEL" || kind == "OLEDB" && strings.Contains(strings.ToLower(settingValue(parseSettings(storedString(settings)), "extended properties")), "excel")
}

func (c *converter) workbook(m *connection, p *properties) {
	var d draft
	stored := storedString(m.settings)
	settings, ok := d.settings(p.take("ConnectionString"), stored, c.scope)
	options := parseSettings(strings.Trim(settingValue(settings, "extended properties"), `"'`))
	if !ok || slices.ContainsFunc(options, func(s setting) bool { return isComputed(s.value) }) {
		c.unsupported("an expression gives more of its connection string than the workbook's path")
	}
	m.kind, m.hasHeader = workbookConnection, !strings.EqualFold(settingValue(options, "hdr"), "no")
	m.stored = strings.Trim(settingValue(parseSettings(stored), "data source"), `"`)
	file := strings.Trim(settingValue(settings, "data source"), `"`)
	if m.path = cmp.Or(p.take("ExcelFilePath"), p.take("ServerName")); m.path == "" && isComputed(file) {
		m.path = d.expression(file)
	}
	if m.computed = m.path != ""; !m.computed {
		m.path = c.newParameter(m.name, file, "")
	}
	if extension := strings.ToLower(path.Ext(m.stored)); extension == ".xls" || extension == ".xlsb" {
		m.pending = "connection " + m.name + " is a workbook of the format " + extension + ": save it as .xlsx, and change its path"
	}
}

var (
	// wholeSheet also takes a range that starts in the first column.
	wholeSheet = regexp.MustCompile(`^(.+)\$(?:A0*([1-9]\d*):[A-Z]+(\d{1,7})?)?$`)
	otherCells = regexp.MustCompile(`^(.+)\$([A-Z]{1,3}\d{0,7}:[A-Z]{1,3}\d{0,7})$`)
	rangeName  = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
)

func unquoteName(name string) string { return strings.Trim(strings.TrimSpace(name), "[]`'") }

// sheetOf returns the sheet of a component that names a table, the rows above it, and its last row or 0. A table that SSIS made is a sheet of its name.
func (p *pipeline) sheetOf(component *element, stored, computed string, mayBeMade bool) (sheet spec.Template, skipped, last int) {
	if computed != "" { // a range of cells stays in the name, which then names no sheet
		return p.template(`REPLACE(REPLACE(`+computed+`, "$", ""), "'", "")`, p.scope), 0, 0
	}
	name := unquoteName(stored)
	match := wholeSheet.FindStringSubmatch(name)
	if match == nil && mayBeMade && !strings.Contains(name, "$") {
		p.project.written = append(p.project.written, handover{key: rangeKey(name)})
		return literal(name), 0, 0
	} else if match == nil || mayBeMade && match[2] != "" {
		p.unsupported("the component %q uses the range %s, and not a whole sheet", component.attr("name"), name)
		return "", 0, 0
	}
	first, _ := strconv.Atoi(cmp.Or(match[2], "1"))
	if last, _ = strconv.Atoi(match[3]); match[3] != "" && last < first {
		p.unsupported("the component %q uses the range %s, which ends above its start", component.attr("name"), name)
	}
	return literal(strings.ReplaceAll(match[1], "''", "'")), first - 1, last
}

// cellsOf says which cells a source reads.
func (p *pipeline) cellsOf(from *spec.From, component *element, stored, computed string) {
	name := unquoteName(stored)
	switch match := otherCells.FindStringSubmatch(name); {
	case computed == "" && rangeName.MatchString(name):
		from.Range = name
		// The Excel driver extends a name as it adds rows, so this reader would miss them.
		p.project.read = append(p.project.read, handover{
			at: p.at, by: p.converter, key: rangeKey(name),
			ifWritten: "it reads the range " + name + ", which the rows that an imported task adds would not extend; give `sheet` in place of `range`",
		})
	case computed == "" && match != nil && !wholeSheet.MatchString(name):
		from.Sheet, from.Range = literal(strings.ReplaceAll(match[1], "''", "'")), match[2]
	default:
		from.Sheet, from.SkipLines, from.LastLine = p.sheetOf(component, stored, computed, false)
	}
}

// rangeKey is that of a named range among the handovers, which no cache or raw file can have.
func rangeKey(name string) string { return "\x00" + strings.ToLower(name) }

func (p *pipeline) sheetSource(flow *spec.Flow, r *row, component, output *element) {
	m, from := p.connectionFor(workbookConnection, component), &flow.From
	from.File, from.Format, from.Verbatim, from.ShortRows = p.template(m.path, p.scope), "xlsx", true, "pad"
	from.NullValues = []string{"", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"} // the driver reads an error as NULL
	if !m.hasHeader {
		from.Header = new(false)
	}
	var table, computed string
	if mode := component.property("AccessMode"); mode == "2" || mode == "3" {
		table = p.sheetQuery(flow, component, output)
	} else {
		table, computed = p.tableText(component, mode == "1")
	}
	if len(p.faults) == 0 {
		p.cellsOf(from, component, table, computed)
	}
	// A cell has a type of its own, whatever its column's.
	p.sourceColumns(flow, r, component, output, func(*element) bool { return true })
	p.note("%s reads every cell of a sheet as its column's type, and fails where it cannot. The Excel driver gave NULL for a cell "+
		"of another type than most, and a row of NULLs for a blank row, which is now skipped.", p.at.path)
}

// sheetDestination adds rows to a sheet, as SSIS does.
func (p *pipeline) sheetDestination(flow *spec.Flow, r *row, component, input *element) {
	m, to, mode := p.connectionFor(workbookConnection, component), spec.New[spec.To](), component.property("AccessMode")
	flow.To = to
	to.File, to.Append = p.template(m.path, p.scope), true
	if m.computed || !strings.EqualFold(path.Ext(m.stored), ".xlsx") {
		to.Format = "xlsx"
	}
	if disposition := input.attr("errorRowDisposition"); mode == "2" || !m.hasHeader && len(p.faults) == 0 || disposition != "" && disposition != "FailComponent" {
		p.unsupported("the destination %q writes through a query, to a sheet with no header, or goes on after an error", component.attr("name"))
		return
	}
	table, computed := p.tableText(component, mode == "1" || mode == "4")
	to.Sheet, _, _ = p.sheetOf(component, table, computed, true)
	written := map[*element]*element{}
	for _, column := range inputColumns(input) {
		written[external(input, column)] = column
	}
	for _, target := range externalColumns(input) { // in the sheet's order, in case it must be made
		column := written[target]
		if column == nil {
			continue
		}
		name := p.columnName(r, column.attr("lineageId"))
		if isText(target) != isText(column) {
			value := p.cast(target) + columnExpression(name)
			name = r.names.unique(name + " cell")
			derive(flow, name, value, rule{spec.RouteFail, "error"})
			p.spell(flow, component, value, column)
		}
		flow.Columns = append(flow.Columns, spec.Mapping{Target: target.attr("name"), Source: spec.Source{Name: name}})
	}
}

var createsSheet = regexp.MustCompile("(?is)^\\s*create\\s+table\\s+(\\[[^\\]]+\\]|`[^`]+`|\\w+)\\s*\\(.*\\)[\\s;]*(go\\s*)?$")

// sheetStatement converts an Execute SQL task on a workbook. The Import and Export Wizard makes each sheet so, just before it fills it.
func (w *work) sheetStatement(text, computed string) {
	match, isFilled := createsSheet.FindStringSubmatch(text), false
	w.root.walk(func(e *element) {
		isFilled = isFilled || match != nil && e.name == "component" && kindOf(e) == "excel destination" &&
			strings.TrimSuffix(unquoteName(e.property("OpenRowset")), "$") == unquoteName(match[1])
	})
	if !isFilled || computed != "" {
		w.unsupported("it runs SQL on a workbook")
		return
	}
	w.task.Group = &spec.Group{}
	w.note("%s no longer makes the sheet %s, or fails if it is there. The copy makes it, or adds to it.", w.at.path, unquoteName(match[1]))
}
