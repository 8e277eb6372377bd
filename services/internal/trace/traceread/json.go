package traceread

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/crossfit-bench/crossfit/services/internal/trace/spantree"
)

// maxNesting leaves room for the deepest trace, whose every level is an object in a list.
const maxNesting = 2*spantree.MaxDepth + 16

var (
	errCutOff  = errors.New("the JSON is cut off")
	errNesting = fmt.Errorf("the JSON exceeds the limit of %d levels", maxNesting)
)

// cursor walks through JSON without building or copying anything. General decoders spend more time on
// a trace than the whole breakdown may take, mostly on fields that no model reads.
// After the first error it stays at the end, where every method returns a zero value.
type cursor struct {
	text string
	at   int
	err  error
	// embedded is set to read the JSON inside a string where it stands, with its quotes still escaped.
	embedded bool
}

// view shares bytes as a string, which is only valid until they change.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// bytesOf shares a string as bytes, which must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.at = len(c.text)
}

func (c *cursor) unexpected(wanted string) {
	if c.at >= len(c.text) {
		c.fail(errCutOff)
		return
	}
	c.fail(fmt.Errorf("not valid JSON: expected %s at %q", wanted, c.text[c.at:min(c.at+16, len(c.text))]))
}

// peek returns the next byte that is not white space, or 0 at the end.
func (c *cursor) peek() byte {
	for ; c.at < len(c.text); c.at++ {
		if b := c.text[c.at]; b > ' ' || b != ' ' && b != '\n' && b != '\r' && b != '\t' {
			return b
		}
	}
	return 0
}

// enter opens an object or a list, and reports whether anything is in it. Null counts as empty.
func (c *cursor) enter(bracket byte) bool {
	switch c.peek() {
	case bracket:
		c.at++
		if c.peek() != bracket+2 { // the closing bracket, in ASCII
			return true
		}
		c.at++
	case 'n':
		c.literal()
	default:
		c.unexpected(string(bracket))
	}
	return false
}

// more moves on to the next member of an object or list, or past its closing bracket.
func (c *cursor) more(bracket byte) bool {
	switch c.peek() {
	case ',':
		c.at++
		return true
	case bracket:
		c.at++
	default:
		c.unexpected("a comma or " + string(bracket))
	}
	return false
}

// plainString reads a string that begins right here and has no escapes, as nearly all do. It leaves those at the text's very end.
func (c *cursor) plainString() (string, bool) {
	text, from := c.text, c.at+1
	if c.embedded {
		if from++; from > len(text) || text[from-2] != '\\' {
			return "", false
		}
	}
	if from > len(text) || text[from-1] != '"' {
		return "", false
	}
	for at := from; at+8 < len(text); at += 8 {
		found := specials(text[at : at+8])
		if found == 0 {
			continue
		}
		switch end := at + bits.TrailingZeros64(found)>>3; {
		case !c.embedded && text[end] == '"':
			c.at = end + 1
			return text[from:end], true
		case c.embedded && text[end:end+2] == `\"`:
			c.at = end + 2
			return text[from:end], true
		}
		break
	}
	return "", false
}

// key reads a member's name and the colon after it.
func (c *cursor) key() string {
	name, plain := c.plainString()
	if !plain {
		name = c.string()
	} else if c.take(":") {
		return name
	}
	if c.peek() != ':' {
		c.unexpected("a colon")
		return ""
	}
	c.at++
	return name
}

// specials is 0 unless there is a quote or backslash among eight bytes. Its lowest set bit is in the first of them.
func specials(eight string) uint64 {
	word := binary.LittleEndian.Uint64(bytesOf(eight))
	quotes, slashes := word^(lowBits*'"'), word^(lowBits*'\\')
	return ((quotes - lowBits) | (slashes - lowBits)) &^ word & highBits
}

// nextSpecial returns the position of the next quote or backslash, or the text's length.
func nextSpecial(text string, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if found := specials(text[at : at+8]); found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	for at < len(text) && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// stringEnd returns the position of the quote that closes a string, or -1.
func stringEnd(text string, at int) (end int, escaped bool) {
	for ; ; at, escaped = at+2, true {
		if at = nextSpecial(text, at); at >= len(text) {
			return -1, escaped
		}
		if text[at] == '"' {
			return at, escaped
		}
	}
}

// embeddedStringEnd is stringEnd for a string within a string, whose quotes are escaped once and whose escapes twice.
func embeddedStringEnd(text string, at int) (end int, escaped bool) {
	for ; ; at, escaped = at+2, true {
		if at = nextSpecial(text, at); at+2 >= len(text) || text[at] == '"' {
			return -1, escaped
		}
		switch {
		case text[at+1] == '"':
			return at, escaped
		case text[at+1] == '\\' && text[at+2] == '\\':
			at += 2
		}
	}
}

func (c *cursor) atString() bool {
	next := c.peek()
	return next == '"' && !c.embedded || next == '\\' && c.embedded
}

// written reads what stands between a string's quotes.
func (c *cursor) written() (text string, escaped bool) {
	from, end, quote := c.at, -1, 1
	switch next := c.peek(); {
	case c.embedded && next == '\\' && c.at+1 < len(c.text) && c.text[c.at+1] == '"':
		from, quote = c.at+2, 2
		end, escaped = embeddedStringEnd(c.text, from)
	case !c.embedded && next == '"':
		from = c.at + 1
		end, escaped = stringEnd(c.text, from)
	default:
		c.unexpected("a string")
	}
	if end < 0 {
		c.fail(errCutOff)
		return "", false
	}
	c.at = end + quote
	return c.text[from:end], escaped
}

func (c *cursor) string() string {
	text, escaped := c.written()
	if escaped && c.embedded {
		text = c.unescape(text)
	}
	if escaped {
		return c.unescape(text)
	}
	return text
}

func (c *cursor) unescape(text string) string {
	plain := make([]byte, 0, len(text))
	for {
		before, after, found := strings.Cut(text, `\`)
		if plain = append(plain, before...); !found {
			return view(plain)
		}
		r, size := escapedRune(after)
		if size == 0 {
			c.fail(fmt.Errorf("not valid JSON: %.6q is no escape", `\`+after))
			return ""
		}
		plain, text = utf8.AppendRune(plain, r), after[size:]
	}
}

// escapedRune reads what follows a backslash. Its size is 0 if that is no escape.
func escapedRune(text string) (r rune, size int) {
	if at := strings.Index(`"\/bfnrt`, text[:min(len(text), 1)]); at >= 0 && text != "" {
		return rune("\"\\/\b\f\n\r\t"[at]), 1
	}
	unit := func(text, prefix string) (rune, bool) {
		digits, found := strings.CutPrefix(text, prefix)
		number, err := strconv.ParseUint(digits[:min(len(digits), 4)], 16, 16)
		return rune(number), found && err == nil && len(digits) >= 4
	}
	r, valid := unit(text, "u")
	if !valid {
		return 0, 0
	}
	if utf16.IsSurrogate(r) {
		if second, _ := unit(text[5:], `\u`); strings.HasPrefix(text[5:], `\u`) && utf16.DecodeRune(r, second) != utf8.RuneError {
			return utf16.DecodeRune(r, second), 11
		}
	}
	return r, 5
}

var literalBytes = func() (table [256]bool) {
	for _, b := range []byte("0123456789+-.eEtrufalsn") {
		table[b] = true
	}
	return table
}()

// literal reads a number, true, false or null, as it is written.
func (c *cursor) literal() string {
	c.peek()
	end := c.at
	for end < len(c.text) && literalBytes[c.text[end]] {
		end++
	}
	if end == c.at {
		c.unexpected("a value")
		return ""
	}
	text := c.text[c.at:end]
	c.at = end
	return text
}

// scalar reads any value as text: a string without its quotes, null as "", and the others as they are written.
func (c *cursor) scalar() string {
	if text, plain := c.plainString(); plain {
		return text
	}
	if c.atString() {
		return c.string()
	}
	switch text := c.skip(); {
	case text == "null":
		return ""
	case c.embedded && strings.Contains(text, `\`):
		return c.unescape(text)
	default:
		return text
	}
}

// skip passes over a value and returns it as it is written. Of its inside, it only checks that the brackets close.
func (c *cursor) skip() string {
	if from := c.at; c.embedded {
		if _, plain := c.plainString(); plain {
			return c.text[from:c.at]
		}
	}
	switch c.peek() {
	case '"', '\\':
		from := c.at
		c.written()
		return c.text[from:c.at]
	case '{', '[':
	default:
		return c.literal()
	}
	if c.embedded {
		return c.skipEmbedded()
	}
	from := c.at
	length, err := bracketsEnd(c.text[from:])
	if length == 0 {
		c.fail(cmp.Or(err, errCutOff))
		return ""
	}
	c.at += length
	return c.text[from:c.at]
}

func (c *cursor) skipEmbedded() string {
	text, from, depth := c.text, c.at, 0
	for at := from; at < len(text); at++ {
		switch text[at] {
		case '"', '\\':
			c.at = at
			c.written()
			at = c.at - 1
		case '{', '[':
			if depth++; depth > maxNesting {
				c.fail(errNesting)
				return ""
			}
		case '}', ']':
			if depth--; depth == 0 {
				c.at = at + 1
				return text[from:c.at]
			}
		}
	}
	c.fail(errCutOff)
	return ""
}

// rest takes all that is left, for a record that is not JSON.
func (c *cursor) rest() (text string) {
	text, c.at = c.text[c.at:], len(c.text)
	return text
}

func (c *cursor) isTrue() bool { return strings.EqualFold(c.scalar(), "true") }

// finish fails unless nothing but white space is left.
func (c *cursor) finish() error {
	if c.peek(); c.at < len(c.text) {
		c.unexpected("the end")
	}
	return c.err
}

// member finds a value in an object, which may be cut off. The cursor is at the value, or at the end if there is none.
func member(object string, keys ...string) cursor {
	c := cursor{text: object}
	for more := c.enter('{'); more; more = c.more('}') {
		if slices.Contains(keys, c.key()) {
			return c
		}
		c.skip()
	}
	return cursor{}
}

// has reports whether an object has a member of one of these names.
func has(object string, keys ...string) bool { return member(object, keys...).text != "" }

// textOf is a member's value, or "" if there is none.
func textOf(object string, keys ...string) string {
	c := member(object, keys...)
	return c.scalar()
}

func firstKey(object string) string {
	c := cursor{text: object}
	c.enter('{')
	return c.key()
}

// firstIn is the text from the first element of a member's list.
func firstIn(object, key string) string {
	c := member(object, key)
	c.enter('[')
	return c.rest()
}

// take passes over a text if it comes next. It is the quick way through what compact JSON always spells alike.
func (c *cursor) take(text string) bool {
	if len(c.text)-c.at < len(text) || c.text[c.at:c.at+len(text)] != text {
		return false
	}
	c.at += len(text)
	return true
}

// count reads a number that is not negative, with or without quotes. Null is 0, and a fraction is rounded.
func (c *cursor) count() uint64 {
	const safeDigits = 19
	text := c.scalar()
	var number uint64
	for _, b := range []byte(text) {
		if b-'0' > 9 || len(text) > safeDigits {
			return c.unusualCount(text)
		}
		number = number*10 + uint64(b-'0')
	}
	return number
}

func (c *cursor) unusualCount(text string) uint64 {
	if number, err := strconv.ParseUint(text, 10, 64); err == nil {
		return number
	}
	number, err := strconv.ParseFloat(text, 64)
	if fits := number >= 0 && number < math.MaxUint64; err != nil || !fits {
		c.fail(fmt.Errorf("%.30q is not a number of 0 or more", text))
		return 0
	}
	return uint64(math.Round(number))
}
