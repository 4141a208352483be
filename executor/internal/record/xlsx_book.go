package record

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/klauspost/compress/zip"
)

// A workbook is what the sheets of a file share. The spreadsheet libraries stream a row only as text, with no
// type to tell a date or an error by, so its parts are read with the libraries for zip and XML.
type workbook struct {
	zip zipFile
	// main and stylesPart are the names of those parts.
	main, stylesPart string
	sheets           []sheet
	names            []definedName
	texts            sharedTexts
	// styles says, for each style of a cell, what its number format shows.
	styles []shown
	epoch  epoch
	// isUncalculated says that the program which wrote it left the formulas to whoever opens it.
	isUncalculated bool
}

// sharedTexts lie end to end in blocks, since millions of strings would cost as much again, and slow the collector.
type sharedTexts struct {
	blocks [][]byte
	// ends are within each text's block.
	ends []uint32
}

const textsPerBlock = 1024

func (s *sharedTexts) add(text []byte) {
	if len(s.ends)%textsPerBlock == 0 {
		if last := len(s.blocks) - 1; last >= 0 {
			s.blocks[last] = bytes.Clone(s.blocks[last]) // without its spare room
		}
		s.blocks = append(s.blocks, nil)
	}
	block := &s.blocks[len(s.blocks)-1]
	*block = append(*block, text...)
	s.ends = append(s.ends, uint32(len(*block)))
}

func (s *sharedTexts) at(index int) []byte {
	var from uint32
	if index%textsPerBlock > 0 {
		from = s.ends[index-1]
	}
	return s.blocks[index/textsPerBlock][from:s.ends[index]]
}

type sheet struct {
	name     string
	isHidden bool
	// part is nil for a chart.
	part *zip.File
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

func (w *workbook) open(file io.Reader) (err error) {
	w.sheets, w.texts, w.styles = nil, sharedTexts{}, nil
	if err := w.zip.open(file, "workbook"); err != nil {
		return err
	}
	if err := w.zip.checkExpansion(w.zip.entries); err != nil {
		return err
	}
	if w.main, err = w.mainPart(); err != nil {
		return err
	}
	related, err := w.relationships(w.main)
	if err == nil {
		err = w.readSheets(related)
	}
	for _, r := range related {
		switch {
		case err != nil:
		case strings.HasSuffix(r.Type, "/styles"):
			w.stylesPart, err = r.Target, w.readStyles(r.Target)
		case strings.HasSuffix(r.Type, "/sharedStrings") && w.part(r.Target) != nil: // some programs name one and write none
			err = w.readTexts(w.part(r.Target))
		}
	}
	return err
}

func (w *workbook) part(name string) *zip.File {
	for _, entry := range w.zip.entries {
		if strings.EqualFold(strings.TrimPrefix(entryName(entry), "/"), name) {
			return entry
		}
	}
	return nil
}

func (w *workbook) mainPart() (string, error) {
	if w.part("_rels/.rels") == nil {
		if w.part("mimetype") != nil {
			return "", errorAt(0, "the file is an OpenDocument file, such as .ods: save it as .xlsx")
		}
		return "", errorAt(0, "the file is a zip archive, and no workbook: end its name in .zip")
	}
	related, err := w.relationships("")
	at := slices.IndexFunc(related, func(r relationship) bool { return strings.HasSuffix(r.Type, "/officeDocument") })
	switch {
	case err != nil:
		return "", err
	case at < 0 || strings.HasPrefix(related[at].Target, "word/") || strings.HasPrefix(related[at].Target, "ppt/"):
		return "", errorAt(0, "the file is an Office document, but no workbook")
	case extension(related[at].Target) == ".bin":
		return "", errorAt(0, "the file is a binary workbook (.xlsb): save it as .xlsx")
	}
	return related[at].Target, nil
}

// relationships gives each Target as the name of a part.
func (w *workbook) relationships(of string) ([]relationship, error) {
	var list struct {
		All []relationship `xml:"Relationship"`
	}
	directory, base := path.Split(of)
	err := w.decode(directory+"_rels/"+base+".rels", &list)
	for i, r := range list.All {
		if r.Target = strings.ReplaceAll(r.Target, `\`, "/"); !path.IsAbs(r.Target) {
			r.Target = path.Join(directory, r.Target)
		}
		list.All[i].Target = strings.TrimPrefix(r.Target, "/")
	}
	return list.All, err
}

// decode reads a small part whole.
func (w *workbook) decode(name string, into any) error {
	entry := w.part(name)
	if entry == nil {
		return errorAt(0, "not a whole workbook: it lacks %s", name)
	}
	part, err := w.stream(entry)
	if err != nil {
		return err
	}
	if err := part.decoder.Decode(into); err != nil {
		return part.blame(err)
	}
	return part.finish()
}

func (w *workbook) readSheets(related []relationship) error {
	var book struct {
		Version struct {
			Program string `xml:"appName,attr"`
		} `xml:"fileVersion"`
		Properties struct {
			From1904 string `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad string `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
		Names []definedName `xml:"definedNames>definedName"`
	}
	if err := w.decode(w.main, &book); err != nil {
		return err
	}
	isTrue := func(text string) bool { return text == "1" || text == "true" }
	w.names, w.isUncalculated = book.Names, isTrue(book.Calculation.OnLoad)
	switch {
	case isTrue(book.Properties.From1904):
		w.epoch = from1904
	case book.Version.Program == "Calc":
		w.epoch = from1899
	default:
		w.epoch = from1900
	}
	for _, listed := range book.Sheets {
		s := sheet{name: string(unescapeCell([]byte(listed.Name))), isHidden: listed.State != "" && listed.State != "visible"}
		at := slices.IndexFunc(related, func(r relationship) bool { return r.ID == listed.ID })
		if at >= 0 && strings.HasSuffix(related[at].Type, "/worksheet") {
			s.part = w.part(related[at].Target)
		}
		if s.part == nil && !s.isHidden && (at < 0 || strings.HasSuffix(related[at].Type, "/worksheet")) {
			return errorAt(0, "not a whole workbook: it lacks the sheet %q", s.name)
		}
		w.sheets = append(w.sheets, s)
	}
	if len(w.sheets) == 0 {
		return errorAt(0, "the workbook has no sheet")
	}
	return nil
}

func (w *workbook) readStyles(name string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []format `xml:"numFmts>numFmt"`
		Cells   []format `xml:"cellXfs>xf"`
	}
	err := w.decode(name, &styles)
	own := map[int]shown{}
	for _, f := range styles.Formats {
		own[f.ID] = shownBy(f.Code)
	}
	for _, style := range styles.Cells {
		shows, isOwn := own[style.ID]
		if !isOwn {
			shows = shownByBuiltIn(style.ID)
		}
		w.styles = append(w.styles, shows)
	}
	return err
}

func (w *workbook) readTexts(entry *zip.File) error {
	if entry.UncompressedSize64 > maxSharedTextBytes {
		return errorAt(0, "the workbook's shared strings are larger than the limit of %d MiB", maxSharedTextBytes>>20)
	}
	part, err := w.stream(entry)
	if err != nil {
		return err
	}
	var text []byte
	for {
		token, err := part.token()
		if err != nil {
			return err
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "si" {
			if part.allow(); len(w.texts.ends) == maxSharedTexts {
				return errorAt(0, "the workbook has more than the limit of %d shared strings", maxSharedTexts)
			}
			if text, err = part.richText(text[:0], "si"); err != nil {
				return err
			}
			w.texts.add(unescapeCell(text))
		} else if end, ok := token.(xml.EndElement); ok && end.Name.Local == "sst" {
			return part.finish()
		}
	}
}

// An xmlPart is one entry of a workbook, as it is read.
type xmlPart struct {
	decoder *xml.Decoder
	content io.Reader
	zip     *zipFile
	// allowed is how much more the library may read, which it might hold as one token.
	allowed int
}

func (w *workbook) stream(entry *zip.File) (*xmlPart, error) {
	content, err := w.zip.read(entry)
	if err == nil {
		content, err = new(decoder).decode(content) // XML may be UTF-16
	}
	p := &xmlPart{content: content, zip: &w.zip, allowed: maxRecordBytes}
	p.decoder = xml.NewDecoder(bufio.NewReaderSize(p, 32<<10))
	p.decoder.CharsetReader = func(charset string, input io.Reader) (io.Reader, error) {
		if !strings.HasPrefix(strings.ToLower(charset), "utf") {
			return nil, errors.New("a workbook is written in UTF-8 or UTF-16")
		}
		return input, nil
	}
	return p, err
}

func (p *xmlPart) allow() { p.allowed = maxRecordBytes }

func (p *xmlPart) Read(into []byte) (int, error) {
	n, err := p.content.Read(into)
	if p.allowed -= n; p.allowed < 0 {
		return 0, errorAt(0, "a row, a text or the list of styles is longer than the limit of %d MiB", maxRecordBytes>>20)
	}
	return n, err
}

func (p *xmlPart) blame(err error) error { return p.zip.file.blame(p.zip.kind, err) }

// token never gives io.EOF, since each caller stops at a closing tag.
func (p *xmlPart) token() (xml.Token, error) {
	token, err := p.decoder.RawToken()
	if err != nil {
		return nil, p.blame(err)
	}
	return token, nil
}

// finish reads to the end, where the checksum is.
func (p *xmlPart) finish() error {
	_, err := io.Copy(io.Discard, p.content)
	return err
}

// text appends the text of the element that has just started.
func (p *xmlPart) text(dst []byte) ([]byte, error) {
	for {
		token, err := p.token()
		switch token := token.(type) {
		case xml.CharData:
			dst = append(dst, token...)
		case xml.EndElement, nil:
			return dst, err
		}
	}
}

// richText appends the runs of a text, without the guide to their pronunciation that Japanese Excel adds.
func (p *xmlPart) richText(dst []byte, element string) ([]byte, error) {
	for inGuide := false; ; {
		token, err := p.token()
		switch token := token.(type) {
		case xml.StartElement:
			if inGuide = inGuide || token.Name.Local == "rPh"; token.Name.Local == "t" && !inGuide {
				dst, err = p.text(dst)
			}
		case xml.EndElement:
			if inGuide = inGuide && token.Name.Local != "rPh"; token.Name.Local == element {
				return dst, nil
			}
		}
		if err != nil {
			return nil, err
		}
	}
}

// cellEscapes are how a workbook spells the UTF-16 units that XML cannot hold.
var cellEscapes = lazyPattern(`(_x[0-9A-Fa-f]{4}_)+`)

func unescapeCell(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return cellEscapes().ReplaceAllFunc(text, func(escapes []byte) []byte {
		var units []uint16
		for escape := range slices.Chunk(escapes, len("_x0000_")) {
			unit, _ := strconv.ParseUint(string(escape[2:6]), 16, 16) // the pattern has checked it
			units = append(units, uint16(unit))
		}
		return []byte(string(utf16.Decode(units)))
	})
}
