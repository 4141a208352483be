package column

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"unicode/utf8"

	"github.com/google/uuid"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"

	"github.com/workpile/workpile/executor/internal/codepage"
)

const (
	// codePageASCII stands in for an unknown code page: all of them agree on ASCII.
	codePageASCII = 20127
	codePageUTF8  = 65001
)

// codePages are those of SQL Server's collations. Their encoders keep no state.
var codePages = map[int]encoding.Encoding{
	437: charmap.CodePage437, 850: charmap.CodePage850, 874: charmap.Windows874,
	932: japanese.ShiftJIS, 936: simplifiedchinese.GBK, 949: korean.EUCKR, 950: traditionalchinese.Big5,
	1250: charmap.Windows1250, 1251: charmap.Windows1251, 1252: codepage.Windows1252,
	1253: charmap.Windows1253, 1254: charmap.Windows1254, 1255: charmap.Windows1255,
	1256: charmap.Windows1256, 1257: charmap.Windows1257, 1258: charmap.Windows1258,
}

func isASCII(text []byte) bool {
	var seen uint64
	switch size := len(text); {
	case size >= 8:
		for seen = binary.LittleEndian.Uint64(text[size-8:]); len(text) > 8; text = text[8:] {
			seen |= binary.LittleEndian.Uint64(text)
		}
	case size >= 4:
		seen = uint64(binary.LittleEndian.Uint32(text) | binary.LittleEndian.Uint32(text[size-4:]))
	case size > 0:
		seen = uint64(text[0] | text[size/2] | text[size-1])
	}
	return seen&highBits == 0
}

func (c *Converter) parseText(cell *Cell, text []byte) fault {
	t := &c.column.Type
	length, unit := len(text), "characters"
	if isASCII(text) {
		cell.bytes = append(cell.bytes[:0], text...)
	} else {
		var why fault
		if length, why = c.storeUnicode(cell, text); why != "" {
			return why
		}
		if t.CodePage != 0 && length != utf8.RuneCount(text) {
			unit = "bytes in the column's code page"
		}
	}
	if t.AsUnicode {
		cell.kind = utf8Text
	}
	if t.Length > 0 && length > t.Length {
		// As in INSERT, only spaces may be cut.
		keep := len(cell.bytes) - (length - t.Length)
		if len(bytes.TrimRight(cell.bytes, " ")) > keep {
			return faultf("%d %s, limit %d", length, unit, t.Length)
		}
		cell.bytes = cell.bytes[:keep]
	}
	if (t.Kind == Char || t.Kind == NChar) && !t.onSQLite {
		for range t.Length - length {
			cell.bytes = append(cell.bytes, ' ')
		}
	}
	return ""
}

// storeUnicode stores text that is not all ASCII, and measures it as the column does.
func (c *Converter) storeUnicode(cell *Cell, text []byte) (length int, why fault) {
	if !utf8.Valid(text) {
		return 0, "not valid UTF-8: if none of the file is, set encoding, for example to windows-1252"
	}
	t := &c.column.Type
	if t.CodePage != 0 && t.CodePage != codePageUTF8 {
		return c.encode(cell, text)
	}
	cell.bytes = append(cell.bytes[:0], text...)
	if t.CodePage == codePageUTF8 {
		return len(text), ""
	}
	if t.Kind == NChar || t.Kind == NVarChar {
		return units(text), ""
	}
	return utf8.RuneCount(text), ""
}

func (c *Converter) encode(cell *Cell, text []byte) (int, fault) {
	if c.encoder == nil {
		return 0, "only ASCII can be stored, since the column's code page is unknown: use nvarchar"
	}
	// No character is longer in a code page than in UTF-8.
	cell.bytes = slices.Grow(cell.bytes[:0], len(text)+utf8.UTFMax)
	written, read, err := c.encoder.Transform(cell.bytes[:cap(cell.bytes)], text, true)
	if err != nil {
		r, _ := utf8.DecodeRune(text[read:])
		return 0, faultf("%q is not in the column's code page %d: use nvarchar", r, c.column.Type.CodePage)
	}
	cell.bytes = cell.bytes[:written]
	if c.column.Type.AsUnicode {
		cell.bytes = append(cell.bytes[:0], text...)
	}
	return written, ""
}

// parseXML drops the declaration. The server does not keep it, and would refuse
// one that names another encoding than the UTF-16 it is sent in.
func (c *Converter) parseXML(cell *Cell, text []byte) fault {
	if bytes.HasPrefix(text, []byte("<?xml ")) {
		if _, body, ok := bytes.Cut(text, []byte("?>")); ok {
			text = body
		}
	}
	return c.parseText(cell, text)
}

func (c *Converter) parseHex(cell *Cell, text []byte) fault {
	if len(text) >= 2 && text[0] == '0' && text[1]|0x20 == 'x' {
		text = text[2:]
	}
	var err error
	if cell.bytes, err = hex.AppendDecode(cell.bytes[:0], text); err != nil {
		return "not pairs of hexadecimal digits, such as 0x1F2E"
	}
	return c.fitBinary(cell)
}

func (c *Converter) fitBinary(cell *Cell) fault {
	t := &c.column.Type
	if t.Length > 0 && len(cell.bytes) > t.Length {
		return faultf("%d bytes, limit %d", len(cell.bytes), t.Length)
	}
	for t.Kind == Binary && len(cell.bytes) < t.Length {
		cell.bytes = append(cell.bytes, 0)
	}
	return ""
}

var guidGroups = [...]int{8, 4, 4, 4, 12}

func (c *Converter) parseGUID(cell *Cell, text []byte) fault {
	if len(text) == 38 && text[0] == '{' && text[37] == '}' {
		text = text[1:37]
	}
	id, err := uuid.ParseBytes(text)
	if err != nil || len(text) > 36 { // the library also takes a URN, and any two bytes for braces
		return "not a GUID, such as 6F9619FF-8B86-D011-B42D-00C04FC964FF"
	}
	cell.bytes = append(cell.bytes[:0], id[:]...)
	return ""
}

// swapGUID turns the written order of a GUID's bytes into SQL Server's, or back, in place.
func swapGUID(b []byte) []byte {
	slices.Reverse(b[0:4])
	slices.Reverse(b[4:6])
	slices.Reverse(b[6:8])
	return b
}

func appendGUID(dst, guid []byte) []byte {
	for i, width := range guidGroups {
		if i > 0 {
			dst = append(dst, '-')
		}
		dst, guid = appendHex(dst, guid[:width/2]), guid[width/2:]
	}
	return dst
}

func appendHex(dst, src []byte) []byte {
	const digits = "0123456789ABCDEF"
	for _, b := range src {
		dst = append(dst, digits[b>>4], digits[b&15])
	}
	return dst
}
