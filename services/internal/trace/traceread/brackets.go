package traceread

import (
	"encoding/binary"
	"strings"
)

// These constants repeat a byte over a word, in which eight bytes of text are looked at together.
const (
	lowBits   = 0x0101010101010101
	highBits  = 0x8080808080808080
	sevenBits = 0x7f7f7f7f7f7f7f7f
)

// bracketsEnd finds where the bracket that begins a text is closed, and gives 0 if the text ends first.
// It trusts the text to be JSON, which makes it several times as fast as valueEnd.
func bracketsEnd(text string) (int, error) {
	s := bracketScan{at: 1, depth: 1}
	for b := bytesOf(text); s.at < len(b); s.at += 8 {
		if s.glide(b); s.depth > maxNesting {
			return 0, errNesting
		}
		for i, char := range b[s.at:min(s.at+8, len(b))] {
			switch {
			case s.escaped:
				s.escaped = false
			case char == '"':
				s.inString = ^s.inString
			case char == '\\' && s.inString == 0:
				return 0, errBrokenJSON
			case s.inString != 0:
				s.escaped = char == '\\'
			case char|foldCase == '{':
				s.depth++
			case char|foldCase == '}':
				if s.depth--; s.depth == 0 {
					return s.at + i + 1, nil
				}
			}
		}
	}
	return 0, nil
}

// foldCase makes braces of square brackets.
const foldCase = 0x20

type bracketScan struct {
	at    int
	depth uint64
	// inString has all bits set or none.
	inString uint64
	escaped  bool
}

// glide passes whole words, up to one that needs to be looked at byte by byte: the last, one in which the
// outermost bracket may close, or one with a backslash that is not plainly an escape in a string.
// Each mask has the high bit set in the bytes that it stands for.
func (s *bracketScan) glide(b []byte) {
	if s.escaped {
		return
	}
	at, depth, inString := s.at, s.depth, s.inString
	for ; at+8 <= len(b) && depth <= maxNesting; at += 8 {
		word := binary.LittleEndian.Uint64(b[at : at+8 : at+8])
		low := word & sevenBits
		quotes := highBits &^ ((low ^ lowBits*'"') + sevenBits | word)
		if slashes := highBits &^ ((low ^ lowBits*'\\') + sevenBits | word); slashes != 0 {
			if quotes &^= slashes << 8; slashes&(^openStrings(quotes, inString)|slashes<<8|1<<63) != 0 {
				break
			}
		}
		inside := openStrings(quotes, inString)
		// Outside strings, no other characters are as high in ASCII as the braces.
		outside, folded := highBits&^inside, low|lowBits*foldCase
		brackets, closing := (folded+lowBits*(0x80-'{'))&outside, ((folded+lowBits*(0x80-'}'))&outside>>7)*lowBits>>56
		if closing >= depth {
			break
		}
		depth, inString = depth+(brackets>>7)*lowBits>>56-2*closing, uint64(int64(inside)>>63)
	}
	s.at, s.depth, s.inString = at, depth, inString
}

// openStrings has the high bit set where a string is open. Multiplying sums the quotes up to each byte, and an odd sum turns that around.
func openStrings(quotes, inString uint64) uint64 { return (quotes>>7)*lowBits<<7 ^ inString }

// valueEnd scans to where the brackets close. It gives 0 if the text ends first. It notices
// where a record was cut off and another follows: by a line feed in a string, or a bracket where no value may begin.
// With errNesting it gives how far it came, since no other record can have begun there.
func valueEnd(text string) (int, error) {
	previous, depth := byte(','), 0
	for at := 0; at < len(text); at++ {
		switch b := text[at]; b {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			end, _ := stringEnd(text, at+1)
			if end < 0 {
				end = len(text) - 1
			}
			if strings.IndexByte(text[at:end+1], '\n') >= 0 {
				return 0, errBrokenJSON
			}
			at = end
		case '{', '[':
			if previous != ',' && previous != ':' && previous != '[' {
				return 0, errBrokenJSON
			}
			if depth++; depth > maxNesting {
				return at, errNesting
			}
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1, nil
			}
		}
		previous = text[at]
	}
	return 0, nil
}
