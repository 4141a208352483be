package dtsx

import (
	"cmp"
	"slices"
	"strings"

	"github.com/workpile/workpile/catalog/expr"
	"github.com/workpile/workpile/catalog/spec"
)

// A handover is a cache, a raw file or a workbook's named range, at one of the tasks that write or read it.
type handover struct {
	at  origin
	by  *converter
	key string
	// ifUnwritten is a reader's leftover if the import has no writer, since only what workpile wrote can be read.
	// ifWritten is its leftover if there is one. Either may be empty.
	ifUnwritten, ifWritten string
}

func (p *pipeline) writes(key string) {
	if p.at.enabled {
		p.project.written = append(p.project.written, handover{at: p.at, by: p.converter, key: strings.ToLower(key)})
	}
}

func (p *pipeline) reads(key, unwritten string) {
	p.project.read = append(p.project.read, handover{at: p.at, by: p.converter, key: strings.ToLower(key), ifUnwritten: unwritten})
}

func (p *project) checkHandovers() {
	for _, reader := range p.read {
		leftover := reader.ifUnwritten
		if slices.ContainsFunc(p.written, func(writer handover) bool {
			return writer.key == reader.key && (writer.by != reader.by || writer.at != reader.at)
		}) {
			leftover = reader.ifWritten
		}
		if leftover != "" {
			reader.by.leaveOver(reader.at, leftover)
		}
	}
}

// cacheRowset returns the variable that stands for a cache with no file, and declares it at its first use.
func (c *converter) cacheRowset(m *connection) string {
	if c.caches[m] == "" {
		c.caches[m] = freeName("cache_"+word(m.name), c.isName)
		c.variableNames.add(c.caches[m])
		c.pkg.Variables = append(c.pkg.Variables, spec.Variable{Name: c.caches[m], Type: spec.TypeRowset})
	}
	return c.caches[m]
}

// cache converts a Cache Transform, which also hands its rows on.
func (p *pipeline) cache(flow *spec.Flow, r *row, component, input *element) {
	m := p.connectionFor(cacheConnection, component)
	if output := mainOutput(component); p.attached(output) {
		flow.To = spec.New[spec.To]()
		flow.To.Stream = p.streams.unique(taskName(component.attr("name")))
		p.read(flow.To.Stream, r.clone(), output)
		stream := flow.To.Stream
		flow = p.newFlow()
		flow.From.Stream = stream
	}
	name := func(column *element) string { return column.property("CacheColumnName") }
	if m.path != "" {
		p.toParquet(flow, r, component, input, m.path, name)
		p.writes(cmp.Or(m.stored, m.path))
	} else if len(p.faults) == 0 {
		flow.To, flow.Columns = spec.New[spec.To](), p.columnsAs(r, component, input, name)
		flow.To.Rowset = p.cacheRowset(m)
		p.writes(p.pkg.Name + "\x00" + m.name)
		p.note("The cache %s is now a rowset, which holds at most 1,000,000 rows and is saved in the catalog with its task's outcome.", m.name)
	}
}

// searchCache points a lookup at the rows of its cache connection.
func (p *pipeline) searchCache(lookup *spec.Lookup, component *element) {
	if m := p.connectionFor(cacheConnection, component); m.path != "" {
		lookup.File = p.template(m.path, p.scope)
		p.reads(cmp.Or(m.stored, m.path), "no other imported task writes the file of the cache "+m.name+", and one that SSIS wrote cannot be read")
	} else if len(p.faults) == 0 {
		lookup.Rowset = p.cacheRowset(m)
		p.reads(p.pkg.Name+"\x00"+m.name, "no other task of this package fills the cache "+m.name+"; give the lookup the query that fills it")
	}
}

// columnsAs maps the input columns to which name gives one.
func (p *pipeline) columnsAs(r *row, component, input *element, name func(column *element) string) (columns []spec.Mapping) {
	for _, column := range inputColumns(input) {
		if target := name(column); target != "" {
			columns = append(columns, spec.Mapping{Target: target, Source: spec.Source{Name: p.columnName(r, column.attr("lineageId"))}})
		}
	}
	if columns == nil {
		p.unsupported("the destination %q maps no columns", component.attr("name"))
	}
	return columns
}

// toParquet ends a flow in the file that takes the place of one in a format of SSIS's own.
func (p *pipeline) toParquet(flow *spec.Flow, r *row, component, input *element, path string, name func(column *element) string) {
	flow.To, flow.Columns = spec.New[spec.To](), p.columnsAs(r, component, input, name)
	flow.To.File, flow.To.Format = p.template(path, p.scope), "parquet"
	for _, column := range inputColumns(input) {
		if kind := typeOf(column, "dataType"); name(column) != "" && (kind == "dbTimeStampOffset" || kind == "r4") {
			p.unsupported("the column %s of %q is of the type %s, which Parquet would not give back as it was", name(column), component.attr("name"), kind)
		}
	}
	p.note("%s writes the file of %q as Parquet, under the same name. SSIS cannot read it.", p.at.path, component.attr("name"))
}

// rawPath returns an expression for the path of a raw file.
func (p *pipeline) rawPath(component *element) string {
	stored, computed := p.text(component, "FileName")
	if component.property("AccessMode") == "1" {
		return p.value(component.property("FileNameVariable"), p.scope)
	} else if stored == "" && computed == "" {
		p.unsupported("the component %q names no file", component.attr("name"))
	}
	return cmp.Or(computed, expr.Quote(stored))
}

func (p *pipeline) rawDestination(flow *spec.Flow, r *row, component, input *element) {
	path := p.rawPath(component)
	p.toParquet(flow, r, component, input, path, func(column *element) string {
		return cmp.Or(external(input, column).attr("name"), typeOf(column, "name"))
	})
	p.writes(path)
}

func (p *pipeline) rawSource(flow *spec.Flow, r *row, component, output *element) {
	path := p.rawPath(component)
	flow.From.File, flow.From.Format, flow.From.Settle = p.template(path, p.scope), "parquet", 0
	p.sourceColumns(flow, r, component, output, func(column *element) bool { return !isText(column) })
	p.reads(path, "no other imported task writes the raw file of "+component.attr("name")+", and one that SSIS wrote cannot be read")
}
